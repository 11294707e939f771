# The BERT baseline, which reads the tweet and its target. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/text_classifier/twitter15.yaml dataset_config.twitter15.data_dir=<folder>
model: text_classifier
datasets: twitter15
