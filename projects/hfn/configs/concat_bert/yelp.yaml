# MMF's concat_bert on Yelp. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/concat_bert/yelp.yaml dataset_config.yelp.data_dir=<folder>
includes:
  - ../shared/mmf_baseline.yaml

model: concat_bert
datasets: yelp

post_inputs:
  image_encoder: null
  max_images: 4
