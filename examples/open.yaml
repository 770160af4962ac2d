# Only openly licensed models and data, and no real face. Everything downloads on first use (about 3.4 GB).
#   facegauge run examples/open.yaml --out out/open
# Two models and one dataset give scores, but are too few for a verdict on the dataset.
title: Open models on open data
models:
  - sface
  - auraface
datasets:
  - {name: ControlFace10k, kind: synthetic, path: hf:HuMInGameLab/ControlFace10K, align: detect}
