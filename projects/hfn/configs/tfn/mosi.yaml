# TFN on CMU-MOSI, over BERT's states. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/tfn/mosi.yaml dataset_config.mosi.data_dir=<folder>
model: tfn
datasets: mosi

model_config:
  tfn:
    text_encoder: google-bert/bert-base-uncased
    image_encoder: null
