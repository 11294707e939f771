# MemNet on synthetic posts, whose label depends on the target. Needs no data.
#
#   mmf_run config=projects/hfn/configs/memnet/demo.yaml
model: memnet
datasets: hfn_demo

dataset_config:
  hfn_demo:
    task: target

model_config:
  memnet:
    text_encoder: google/bert_uncased_L-2_H-128_A-2
    hops: 3
    token_dropout: 0.0

training:
  max_epochs: 6
  lr_scheduler: false
