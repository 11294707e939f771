# CBOW-LR on Yelp. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/cbow_lr/yelp.yaml dataset_config.yelp.data_dir=<folder>
model: cbow_lr
datasets: yelp
