"""Runs NumPy's installed tests with the name `numpy` standing for xgpu.

Every test is run. One that fails on something out of scope, or that passes without running any of
xgpu's code, is set apart. An error in other words than NumPy's, or a missing notice of deprecation,
does not end a test, so it hides no later fault: if nothing else is wrong, it counts as "wording".
"""
