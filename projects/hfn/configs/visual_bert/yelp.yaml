# MMF's visual_bert on Yelp. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/visual_bert/yelp.yaml dataset_config.yelp.data_dir=<folder>
includes:
  - ../shared/mmf_baseline.yaml

model: visual_bert
datasets: yelp

post_inputs:
  image_encoder: null
  max_images: 4
