# MMF's unimodal_text on CMU-MOSI. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/unimodal_text/mosi.yaml dataset_config.mosi.data_dir=<folder>
includes:
  - ../shared/mmf_baseline.yaml

model: unimodal_text
datasets: mosi
