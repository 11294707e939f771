"""Run folders, settings and sweeps, and starting a run in another process. Nothing here imports MMF."""
