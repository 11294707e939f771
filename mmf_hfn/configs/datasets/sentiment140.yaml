dataset_config:
  sentiment140:
    data_dir: ${env.data_dir}/sentiment140
    val_share: 0.01
    test_share: 0.1
    split_seed: 0
    # Of the original CSV, as published. The files of one class each are UTF-8.
    csv_encoding: latin-1
