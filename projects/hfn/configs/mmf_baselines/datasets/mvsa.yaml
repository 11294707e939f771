includes:
  - ../../shared/mmf_baseline.yaml

datasets: mvsa
