# MMF's mmbt on MVSA. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/mmbt/mvsa.yaml dataset_config.mvsa.data_dir=<folder>
includes:
  - ../shared/mmf_baseline.yaml

model: mmbt
datasets: mvsa
