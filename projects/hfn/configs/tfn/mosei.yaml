# TFN on CMU-MOSEI, over BERT's states. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/tfn/mosei.yaml dataset_config.mosei.data_dir=<folder>
model: tfn
datasets: mosei

model_config:
  tfn:
    text_encoder: google-bert/bert-base-uncased
    image_encoder: null
