"""Loads wgpu-native without parsing its C header, which otherwise takes much of the start-up.

wgpu-py has cffi parse the header at each import. cffi can also write the result out as tables, and
be started from those. They are kept on disk.
"""

import ast
import importlib
import io
import sys
from typing import Any

import _cffi_backend
import cffi

from xgpu._runtime import disk

_BINDING = "wgpu.backends.wgpu_native._ffi"


class _ParsedAlready(_cffi_backend.FFI):  # type: ignore[misc]
    def cdef(self, *_: object) -> None:
        pass

    set_source = cdef


def _tables_of(ffi: Any) -> dict[str, Any]:
    """The arguments of the one call in the module that cffi would write."""
    from cffi.recompiler import make_py_source

    make_py_source(ffi, "wgpu", text := io.StringIO())
    (call,) = [node for node in ast.walk(ast.parse(text.getvalue())) if type(node) is ast.Call]
    return {str(word.arg): _to_json(ast.literal_eval(word.value)) for word in call.keywords}


def _to_json(value: Any) -> Any:
    if isinstance(value, tuple):
        return list(map(_to_json, value))
    return value.decode("latin-1") if isinstance(value, bytes) else value


def _from_json(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_from_json, value))
    return value.encode("latin-1") if isinstance(value, str) else value


def load_binding() -> None:
    """Import wgpu-py's binding of the library, unless the program has done that itself."""
    if _BINDING in sys.modules:
        return
    key, usual = disk.key_of(_BINDING, cffi.__version__), cffi.FFI
    tables = disk.load(key)
    if tables is None:
        ffi = importlib.import_module(_BINDING).ffi
        if key:
            disk.store(key, _tables_of(ffi))
        return

    class Substitute(usual):  # type: ignore[misc,valid-type]
        """Any other module that asks meanwhile gets the usual kind."""

        def __new__(cls, *arguments: Any, **options: Any) -> Any:
            if sys._getframe(1).f_globals.get("__name__") != _BINDING:
                return usual(*arguments, **options)
            return _ParsedAlready("wgpu", **{n: _from_json(x) for n, x in tables.items()})

    try:
        cffi.FFI = Substitute
        importlib.import_module(_BINDING)
    finally:
        cffi.FFI = usual
