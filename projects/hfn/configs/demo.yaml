# HFN on synthetic reviews, with small pretrained encoders. Needs no data.
#
#   mmf_run config=projects/hfn/configs/demo.yaml
model: hfn
datasets: hfn_demo

model_config:
  hfn:
    text_encoder: google/bert_uncased_L-2_H-128_A-2
    image_encoder: timm/resnet18.a1_in1k
    heads: 4
    dropout: 0.1
    fine_tuning:
      epochs: 2
      lr: 1.0e-4

optimizer:
  params:
    lr: 2.0e-3
    weight_decay: 0.01

training:
  batch_size: 64
  max_epochs: 12
