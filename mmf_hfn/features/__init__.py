"""From posts to tensors: pretrained encoders, and the memory-mapped store of their outputs."""
