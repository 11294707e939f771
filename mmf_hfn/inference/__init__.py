"""A saved model folder in, predictions out. Nothing here imports MMF."""
