# MMF's mmbt on Yelp. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/mmbt/yelp.yaml dataset_config.yelp.data_dir=<folder>
includes:
  - ../shared/mmf_baseline.yaml

model: mmbt
datasets: yelp

post_inputs:
  image_encoder: null
  max_images: 4
