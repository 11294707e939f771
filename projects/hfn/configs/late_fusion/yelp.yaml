# MMF's late_fusion on Yelp. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/late_fusion/yelp.yaml dataset_config.yelp.data_dir=<folder>
includes:
  - ../shared/mmf_baseline.yaml

model: late_fusion
datasets: yelp

post_inputs:
  image_encoder: null
  max_images: 4
