# MMF's unimodal_text on Twitter-17. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/unimodal_text/twitter17.yaml dataset_config.twitter17.data_dir=<folder>
includes:
  - ../shared/mmf_baseline.yaml

model: unimodal_text
datasets: twitter17
