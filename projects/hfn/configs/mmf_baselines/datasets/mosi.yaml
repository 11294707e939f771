includes:
  - ../../shared/mmf_baseline.yaml

datasets: mosi

post_inputs:
  image_encoder: null
  max_images: 4
