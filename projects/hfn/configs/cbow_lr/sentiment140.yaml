# CBOW-LR on Sentiment140. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/cbow_lr/sentiment140.yaml dataset_config.sentiment140.data_dir=<folder>
model: cbow_lr
datasets: sentiment140
