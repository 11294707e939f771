# MMF's concat_bert on Twitter-15. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/concat_bert/twitter15.yaml dataset_config.twitter15.data_dir=<folder>
includes:
  - ../shared/mmf_baseline.yaml

model: concat_bert
datasets: twitter15
