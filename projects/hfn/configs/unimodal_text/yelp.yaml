# MMF's unimodal_text on Yelp. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/unimodal_text/yelp.yaml dataset_config.yelp.data_dir=<folder>
includes:
  - ../shared/mmf_baseline.yaml

model: unimodal_text
datasets: yelp
