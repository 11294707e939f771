# MMF's concat_bert on MVSA. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/concat_bert/mvsa.yaml dataset_config.mvsa.data_dir=<folder>
includes:
  - ../shared/mmf_baseline.yaml

model: concat_bert
datasets: mvsa
