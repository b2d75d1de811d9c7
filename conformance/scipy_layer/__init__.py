"""Runs SciPy's installed tests on `xgpu.scipy`, with `XGPU_FALLBACK=error`.

The tests run in their form for NumPy, which leaves none out. Each call of a function in scope has
its arrays uploaded, and its results and outputs downloaded. Any other function is SciPy's own, and
a test that calls none in scope is set apart.
"""
