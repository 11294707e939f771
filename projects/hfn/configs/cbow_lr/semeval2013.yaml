# CBOW-LR on SemEval-2013. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/cbow_lr/semeval2013.yaml dataset_config.semeval2013.data_dir=<folder>
includes:
  - ../shared/cbow_on_tweets.yaml

model: cbow_lr
datasets: semeval2013
