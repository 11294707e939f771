dataset_config:
  memes:
    data_dir: nowhere
    processors:
      text_processor:
        type: bert_tokenizer
        params:
          tokenizer_config: {type: google/bert_uncased_L-2_H-128_A-2, params: {do_lower_case: true}}
          mask_probability: 0
          max_seq_length: 16
      image_processor:
        type: torchvision_transforms
        params:
          transforms:
            - {type: Resize, params: {size: [224, 224]}}
            - ToTensor
            - {type: Normalize, params: {mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225]}}
