# MMF's unimodal_image on the synthetic reviews. Needs no data.
#
#   mmf_run config=projects/hfn/configs/unimodal_image/demo.yaml
includes:
  - ../shared/mmf_baseline.yaml

model: unimodal_image
datasets: hfn_demo

post_inputs:
  image_encoder: timm/resnet18.a1_in1k
  max_images: 4

optimizer:
  # Only a linear layer trains.
  params: {lr: 1.0e-3}
