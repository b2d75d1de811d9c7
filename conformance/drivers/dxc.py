"""Gives recorded HLSL to Microsoft's DXC, as wgpu would. Runs on Windows Python.

Usage: dxc.py KERNELS dxcompiler.dll
"""

import ctypes
import json
import sys
import uuid
from ctypes import POINTER, byref, c_int, c_size_t, c_void_p, c_wchar_p
from pathlib import Path
from typing import Any

COMPILER_CLASS = uuid.UUID("73e22d93-e6ce-47f3-b5bf-f0664f39c1b0").bytes_le
COMPILER_INTERFACE = uuid.UUID("228b4687-5a6a-4730-900c-9702b2203f54").bytes_le
RESULT_INTERFACE = uuid.UUID("58346cda-dde7-4497-9461-6f87af5e0659").bytes_le
FLAGS = ("-E", "main", "-T", "cs_6_0", "-HV", "2018", "-no-warnings", "-Ges")
UTF8 = 65001
# Places in the method tables of IDxcCompiler3, IDxcResult and IDxcBlob.
RELEASE, COMPILE, STATUS, ERRORS, POINTER_OF, SIZE_OF = 2, 3, 3, 5, 3, 4


def call(this: c_void_p, method: int, returns: Any, *arguments: Any) -> Any:
    table = ctypes.cast(this, POINTER(POINTER(c_void_p)))[0]
    signature = ctypes.WINFUNCTYPE(returns, *[c_void_p] * (1 + len(arguments)))
    return signature(table[method])(this, *arguments)


def refusal(compiler: c_void_p, hlsl: str) -> str:
    """What DXC has against the source; empty if it compiles."""
    text = ctypes.create_string_buffer(hlsl.encode())
    source = (c_size_t * 3)(ctypes.addressof(text), len(text) - 1, UTF8)
    flags = (c_wchar_p * len(FLAGS))(*FLAGS)
    result, status, errors = c_void_p(), c_int(), c_void_p()
    call(compiler, COMPILE, c_int, source, flags, len(FLAGS), None, RESULT_INTERFACE, byref(result))
    call(result, STATUS, c_int, byref(status))
    call(result, ERRORS, c_int, byref(errors))
    message = ctypes.string_at(call(errors, POINTER_OF, c_void_p), call(errors, SIZE_OF, c_size_t))
    call(errors, RELEASE, c_int)
    call(result, RELEASE, c_int)
    return (" ".join(message.decode().split())[:300] or "no message") if status else ""


def main() -> None:
    path, library = sys.argv[1:]
    compiler = c_void_p()
    create = ctypes.WinDLL(library, winmode=0).DxcCreateInstance
    create(COMPILER_CLASS, COMPILER_INTERFACE, byref(compiler))
    kernels = json.loads(Path(path).read_text(encoding="utf-8"))
    refused = 0
    for kernel in kernels:
        if why := refusal(compiler, kernel["hlsl"]) if kernel["hlsl"] else "naga gave no HLSL":
            refused += 1
            print(f"{kernel['name']}: {why}", flush=True)
    print(f"DXC compiled {len(kernels) - refused} of {len(kernels)} kernels")
    sys.exit(refused > 0)


if __name__ == "__main__":
    main()
