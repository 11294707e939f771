# Every model on MVSA, with the same small encoders: BERT-tiny, fine-tuned, and CLIP ViT-B/32, frozen.
# The folder holds MVSA_Single/, and word vectors as vectors.txt.
#
#   mmf_hfn sweep projects/hfn/sweeps/mvsa.yaml env.data_dir=<folder>
title: MVSA-Single
seeds: [1, 2, 3]
compare_with: HFN

overrides:
  model_config.text_classifier.text_encoder: &text google/bert_uncased_L-2_H-128_A-2
  post_inputs: {text_encoder: *text, image_encoder: &image timm/vit_base_patch32_clip_quickgelu_224.openai}
  model_config.vistanet: &encoders
    text_encoder: *text
    image_encoder: *image
    standardize_images: true
    text_training: two_stage
    fine_tuning: {lr: 3.0e-4}
  model_config.tfn: *encoders
  model_config.bigru: *encoders
  model_config.han: *encoders
  model_config.hfn: {<<: *encoders, heads: 4, dropout: 0.3}
  optimizer.params.weight_decay: 0.01
  training: {batch_size: 32, max_epochs: 4}

tune:
  optimizer.params.lr: [2.0e-4, 1.0e-3, 5.0e-3]

columns:
  Validation: {split: val}
  Accuracy: {}
  Weighted F1: {score: weighted_f1}

rows:
  Word vectors:
    config: projects/hfn/configs/text_classifier/mvsa.yaml
    overrides: {model_config.*.text_encoder: "${env.data_dir}/vectors.txt"}
  BERT:
    config: projects/hfn/configs/text_classifier/mvsa.yaml
  TFN:
    config: projects/hfn/configs/tfn/mvsa.yaml
  BiGRU:
    config: projects/hfn/configs/bigru/mvsa.yaml
  HAN:
    config: projects/hfn/configs/han/mvsa.yaml
  VistaNet:
    config: projects/hfn/configs/vistanet/mvsa.yaml
  HFN (word vectors):
    config: projects/hfn/configs/mvsa.yaml
    overrides: {model_config.*.text_encoder: "${env.data_dir}/vectors.txt"}
  HFN (Concat):
    config: projects/hfn/configs/mvsa.yaml
    overrides: {model_config.hfn.fusion: concat}
  HFN (Add):
    config: projects/hfn/configs/mvsa.yaml
    overrides: {model_config.hfn.fusion: add}
  HFN (Mul):
    config: projects/hfn/configs/mvsa.yaml
    overrides: {model_config.hfn.fusion: mul}
  HFN (Step 1):
    config: projects/hfn/configs/mvsa.yaml
    overrides: {model_config.hfn.fusion: step1}
  HFN (Steps 1 + 2):
    config: projects/hfn/configs/mvsa.yaml
    overrides: {model_config.hfn.fusion: step12}
  HFN:
    config: projects/hfn/configs/mvsa.yaml
  HFN (joint):
    config: projects/hfn/configs/mvsa.yaml
    overrides: {model_config.hfn.text_training: joint}
  concat_bert:
    config: projects/hfn/configs/concat_bert/mvsa.yaml
  late_fusion:
    config: projects/hfn/configs/late_fusion/mvsa.yaml
  unimodal_text:
    config: projects/hfn/configs/unimodal_text/mvsa.yaml
  unimodal_image:
    config: projects/hfn/configs/unimodal_image/mvsa.yaml
  mmbt:
    config: projects/hfn/configs/mmbt/mvsa.yaml
  visual_bert:
    config: projects/hfn/configs/visual_bert/mvsa.yaml
