# MMF's concat_bert on Twitter-17. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/concat_bert/twitter17.yaml dataset_config.twitter17.data_dir=<folder>
includes:
  - ../shared/mmf_baseline.yaml

model: concat_bert
datasets: twitter17
