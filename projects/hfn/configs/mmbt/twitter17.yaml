# MMF's mmbt on Twitter-17. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/mmbt/twitter17.yaml dataset_config.twitter17.data_dir=<folder>
includes:
  - ../shared/mmf_baseline.yaml

model: mmbt
datasets: twitter17
