# ESAFN on synthetic posts, whose label depends on the target and on one region of the photo. Needs no data.
#
#   mmf_run config=projects/hfn/configs/esafn/demo.yaml
model: esafn
datasets: hfn_demo

dataset_config:
  hfn_demo:
    task: region

model_config:
  esafn:
    text_encoder: google/bert_uncased_L-2_H-128_A-2
    token_dropout: 0.0
    image_encoder: timm/resnet18.a1_in1k
    image_grid: 2
    hidden_size: 32
    dropout: 0.1

training:
  max_epochs: 6
  lr_scheduler: false
