"""xarray indexes xgpu arrays as it does NumPy's, whether or not this is imported."""
