# The rows of Table 7 that read no photo and need no GPU. The folder holds twitter/, and word vectors as vectors.txt.
#
#   mmf_hfn sweep projects/hfn/sweeps/table7_text.yaml env.data_dir=<folder>
title: Text-only systems on Twitter-15 and Twitter-17
seeds: [1, 2, 3]

overrides:
  model_config.*.text_encoder: ${env.data_dir}/vectors.txt

columns:
  Twitter-15: {dataset: twitter15}
  Twitter-17: {dataset: twitter17}

rows:
  MemNet: {config: "projects/hfn/configs/memnet/{dataset}.yaml", paper: [70.11, 64.18]}
  RAM: {config: "projects/hfn/configs/ram/{dataset}.yaml", paper: [70.68, 64.42]}
  ESTR: {config: "projects/hfn/configs/estr/{dataset}.yaml", paper: [71.36, 65.80]}
