# MMF's late_fusion on Twitter-15. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/late_fusion/twitter15.yaml dataset_config.twitter15.data_dir=<folder>
includes:
  - ../shared/mmf_baseline.yaml

model: late_fusion
datasets: twitter15
