dataset_config:
  twitter17:
    data_dir: ${env.data_dir}/twitter
