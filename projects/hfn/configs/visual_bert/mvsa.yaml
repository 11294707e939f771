# MMF's visual_bert on MVSA. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/visual_bert/mvsa.yaml dataset_config.mvsa.data_dir=<folder>
includes:
  - ../shared/mmf_baseline.yaml

model: visual_bert
datasets: mvsa
