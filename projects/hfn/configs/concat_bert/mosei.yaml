# MMF's concat_bert on CMU-MOSEI. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/concat_bert/mosei.yaml dataset_config.mosei.data_dir=<folder>
includes:
  - ../shared/mmf_baseline.yaml

model: concat_bert
datasets: mosei

post_inputs:
  image_encoder: null
  max_images: 4
