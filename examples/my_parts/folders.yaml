dataset_config:
  folders:
    data_dir: ${env.data_dir}/folders
