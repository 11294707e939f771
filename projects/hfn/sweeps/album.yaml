# HFN's fusions on synthetic reviews with three photos each, where each photo points to another part of the text.
#
#   mmf_hfn sweep projects/hfn/sweeps/album.yaml
title: Synthetic reviews with three photos
seeds: [1, 2, 3]
compare_with: HFN

overrides:
  dataset_config.hfn_demo.task: album
  model_config.hfn: {text_training: frozen, standardize_images: true}

tune:
  optimizer.params.lr: [2.0e-4, 1.0e-3, 5.0e-3]

columns:
  Accuracy: {}
  Fusion classifier: {score: fusion_accuracy}

rows:
  HFN (Add): {config: projects/hfn/configs/demo.yaml, overrides: {model_config.hfn.fusion: add}}
  HFN (Mul): {config: projects/hfn/configs/demo.yaml, overrides: {model_config.hfn.fusion: mul}}
  HFN (Step 1): {config: projects/hfn/configs/demo.yaml, overrides: {model_config.hfn.fusion: step1}}
  HFN: {config: projects/hfn/configs/demo.yaml, overrides: {model_config.hfn.fusion: step123}}
