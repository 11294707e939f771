dataset_config:
  hfn_demo:
    # Where the synthetic photos are drawn, on first use.
    data_dir: ${env.data_dir}/hfn_demo
    # What the label depends on: photo, album, target or region. See docs/data.md.
    task: photo
    train_posts: 3000
    val_posts: 300
    test_posts: 600
    # In each split. No photo is in two splits.
    photos_per_food: 30
