# MMF's visual_bert on Twitter-15. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/visual_bert/twitter15.yaml dataset_config.twitter15.data_dir=<folder>
includes:
  - ../shared/mmf_baseline.yaml

model: visual_bert
datasets: twitter15
