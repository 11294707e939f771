includes:
  - ../../shared/mmf_baseline.yaml

datasets: yelp

post_inputs:
  image_encoder: null
  max_images: 4
