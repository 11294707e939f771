# The text encoder of mvsa_best.yaml alone, with the same rate, epochs and frozen layers.
# Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/text_classifier/mvsa_best.yaml dataset_config.mvsa.data_dir=<folder>
model: text_classifier
datasets: mvsa

model_config:
  text_classifier:
    text_encoder: FacebookAI/roberta-base
    text_summary: mean
    frozen_share: 0.25

optimizer:
  params:
    lr: 3.0e-5

training:
  max_epochs: 3
