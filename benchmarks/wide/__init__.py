"""Every part of the product, timed on synthetic data and random weights, so it needs no corpus and no hub."""
