"""Times xgpu beside its peers: `python -m benchmarks --help`."""
