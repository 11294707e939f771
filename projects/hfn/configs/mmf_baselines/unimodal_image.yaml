# MMF's unimodal_image. projects/hfn/configs/unimodal_image/<dataset>.yaml is datasets/<dataset>.yaml, then this.
model: unimodal_image

optimizer:
  # Only a linear layer trains.
  params: {lr: 1.0e-3}
