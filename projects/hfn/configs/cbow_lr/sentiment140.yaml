# CBOW-LR on Sentiment140. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/cbow_lr/sentiment140.yaml dataset_config.sentiment140.data_dir=<folder>
includes:
  - ../shared/cbow_on_tweets.yaml

model: cbow_lr
datasets: sentiment140

model_config:
  cbow_lr:
    min_count: 1

optimizer:
  params:
    eps: 4.0e-5

training:
  # Keep the last weights: the rate decays to 0, and `val` is too small to choose among the epochs.
  evaluation_interval: 1000000
  checkpoint_interval: 500
