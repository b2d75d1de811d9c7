"""SciPy's functions on the device: a folder to a module, and beside them what all share."""

from importlib.util import find_spec

if find_spec("scipy") is None:
    raise ModuleNotFoundError(
        "xgpu.scipy needs SciPy: pip install 'xgpu-array[scipy]'", name="scipy"
    )
