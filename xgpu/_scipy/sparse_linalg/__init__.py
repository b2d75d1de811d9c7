"""The iterative solvers of `xgpu.scipy.sparse.linalg`, and their operators."""
