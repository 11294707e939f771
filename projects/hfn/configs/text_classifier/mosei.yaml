# The BERT baseline, which reads the text alone. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/text_classifier/mosei.yaml dataset_config.mosei.data_dir=<folder>
model: text_classifier
datasets: mosei
