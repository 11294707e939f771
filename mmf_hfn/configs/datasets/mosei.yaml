dataset_config:
  mosei:
    data_dir: ${env.data_dir}/mosei
    # 2 (negative or not) or 7 (-3 to 3).
    classes: 2
    # A segment's images are its first frames. With 0, the SDK's visual file is not needed.
    frames: 4
