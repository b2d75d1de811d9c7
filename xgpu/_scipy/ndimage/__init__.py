"""The functions of `xgpu.scipy.ndimage`."""
