"""Scripts and settings for the tests that need an interpreter of their own."""

import sys
import textwrap

from support import output_of

NO_VULKAN = {"VK_DRIVER_FILES": "/nonexistent", "VK_ICD_FILENAMES": "/nonexistent"}
NO_ADAPTER = {**NO_VULKAN, "__EGL_VENDOR_LIBRARY_FILENAMES": "/nonexistent"}
# A line of code for the systems whose own backend no variable hides.
HIDE_ADAPTERS = "import xgpu._runtime.native as n; n.enumerate_adapters = list"
if sys.platform == "linux":
    HIDE_ADAPTERS = ""
PRELUDE = """
import gc, os, threading
import numpy as np
import xgpu as xp
from xgpu import ext

def raised(kind, action):
    try:
        action()
    except kind as error:
        return str(error)
    raise AssertionError(f"no {kind.__name__}")

def ramp(count):
    return xp.asarray(np.arange(count, dtype="i4"))

def is_ramp(x, start=0):
    return np.array_equal(np.asarray(x), np.arange(start, start + x.size))
"""
DESTROY = """
from xgpu._runtime.native import lib
def fail(x):
    ext.evaluate(x)
    lib.wgpuDeviceDestroy(x._contents.trace.gpu.native.handle)
"""
RECEIPTS = """
from xgpu._runtime import receipts
receipts.SILENT_BACKENDS.update(info.backend for info in ext.available())
"""


def run(*pieces, **environment):
    return output_of("\n".join(map(textwrap.dedent, (PRELUDE, *pieces))), **environment)
