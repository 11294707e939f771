# The BERT baseline, which reads the text alone. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/text_classifier/mosi.yaml dataset_config.mosi.data_dir=<folder>
model: text_classifier
datasets: mosi
