# TomBERT on Twitter-17. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/tombert/twitter17.yaml dataset_config.twitter17.data_dir=<folder>
model: tombert
datasets: twitter17
