# BiGRU on the synthetic reviews. Needs no data.
#
#   mmf_run config=projects/hfn/configs/bigru/demo.yaml
model: bigru
datasets: hfn_demo

model_config:
  bigru:
    text_encoder: google/bert_uncased_L-2_H-128_A-2
    image_encoder: timm/resnet18.a1_in1k
