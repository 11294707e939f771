includes:
  - ../../shared/mmf_baseline.yaml

datasets: hfn_demo

post_inputs:
  text_encoder: google/bert_uncased_L-2_H-128_A-2
  image_encoder: timm/resnet18.a1_in1k
  max_images: 4

optimizer:
  params: {lr: 3.0e-4}
