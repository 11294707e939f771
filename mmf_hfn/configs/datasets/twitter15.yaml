dataset_config:
  twitter15:
    data_dir: ${env.data_dir}/twitter
