# MMF's unimodal_image on Yelp. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/unimodal_image/yelp.yaml dataset_config.yelp.data_dir=<folder>
includes:
  - ../shared/mmf_baseline.yaml

model: unimodal_image
datasets: yelp

post_inputs:
  image_encoder: null
  max_images: 4

optimizer:
  # Only a linear layer trains.
  params: {lr: 1.0e-3}
