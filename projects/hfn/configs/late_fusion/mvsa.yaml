# MMF's late_fusion on MVSA. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/late_fusion/mvsa.yaml dataset_config.mvsa.data_dir=<folder>
includes:
  - ../shared/mmf_baseline.yaml

model: late_fusion
datasets: mvsa
