# BiGRU on CMU-MOSEI, over BERT's states. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/bigru/mosei.yaml dataset_config.mosei.data_dir=<folder>
model: bigru
datasets: mosei

model_config:
  bigru:
    text_encoder: google-bert/bert-base-uncased
    image_encoder: null
