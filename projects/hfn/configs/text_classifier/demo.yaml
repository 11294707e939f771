# A small BERT on the synthetic reviews' text alone. Needs no data.
#
#   mmf_run config=projects/hfn/configs/text_classifier/demo.yaml
model: text_classifier
datasets: hfn_demo

model_config:
  text_classifier:
    text_encoder: google/bert_uncased_L-2_H-128_A-2

optimizer:
  params:
    lr: 1.0e-4
