# MMF's visual_bert on Twitter-17. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/visual_bert/twitter17.yaml dataset_config.twitter17.data_dir=<folder>
includes:
  - ../shared/mmf_baseline.yaml

model: visual_bert
datasets: twitter17
