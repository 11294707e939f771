# MMF's unimodal_text on CMU-MOSEI. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/unimodal_text/mosei.yaml dataset_config.mosei.data_dir=<folder>
includes:
  - ../shared/mmf_baseline.yaml

model: unimodal_text
datasets: mosei
