"""SciPy's special functions. Only their host path needs SciPy, which is not a dependency."""
