# BiGRU on CMU-MOSI, over BERT's states. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/bigru/mosi.yaml dataset_config.mosi.data_dir=<folder>
model: bigru
datasets: mosi

model_config:
  bigru:
    text_encoder: google-bert/bert-base-uncased
    image_encoder: null
