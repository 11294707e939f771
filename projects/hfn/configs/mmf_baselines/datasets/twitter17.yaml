includes:
  - ../../shared/mmf_baseline.yaml

datasets: twitter17
