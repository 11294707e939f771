# HFN on MVSA, with the fast recipe: MiniLM-L6 and CLIP, trained jointly.
# Needs the tweets and their photos: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/mvsa_fast.yaml dataset_config.mvsa.data_dir=<folder>
includes:
  - shared/fast.yaml

model: hfn
datasets: mvsa
