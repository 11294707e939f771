# HFN on MVSA, with the most accurate recipe: RoBERTa-base and CLIP, trained jointly.
# Needs the tweets and their photos: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/mvsa_best.yaml dataset_config.mvsa.data_dir=<folder>
includes:
  - shared/best.yaml

model: hfn
datasets: mvsa
