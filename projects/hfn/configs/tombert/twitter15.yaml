# TomBERT on Twitter-15. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/tombert/twitter15.yaml dataset_config.twitter15.data_dir=<folder>
model: tombert
datasets: twitter15
