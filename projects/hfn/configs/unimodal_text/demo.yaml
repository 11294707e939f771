# MMF's unimodal_text on the synthetic reviews. Needs no data.
#
#   mmf_run config=projects/hfn/configs/unimodal_text/demo.yaml
includes:
  - ../shared/mmf_baseline.yaml

model: unimodal_text
datasets: hfn_demo

post_inputs:
  text_encoder: google/bert_uncased_L-2_H-128_A-2

optimizer:
  params: {lr: 3.0e-4}
