# HFN on MVSA-Single or MVSA-Multiple, with the paper's settings for Yelp: BERT-base and VGG16.
# Needs the tweets and their photos: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/mvsa.yaml dataset_config.mvsa.data_dir=<folder>
model: hfn
datasets: mvsa
