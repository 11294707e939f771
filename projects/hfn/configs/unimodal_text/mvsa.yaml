# MMF's unimodal_text on MVSA. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/unimodal_text/mvsa.yaml dataset_config.mvsa.data_dir=<folder>
includes:
  - ../shared/mmf_baseline.yaml

model: unimodal_text
datasets: mvsa
