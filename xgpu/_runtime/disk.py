"""The cache on disk: JSON values, found by a digest of all that they depend on.

An entry is a file that appears whole or not at all, and that carries a checksum. Anything that
goes wrong is a miss.
"""

import json
import operator
import os
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from importlib.util import find_spec
from typing import Any

_PACKAGE = os.path.dirname(os.path.dirname(__file__))
# A wheel holds the templates inside the package; a checkout holds them beside it.
_SOURCES = _PACKAGE, os.path.join(os.path.dirname(_PACKAGE), "wgsl")
_LIBRARIES = "numpy", "jinja2", "wgpu"
_IMPORTED_NS = time.time_ns()
# Entries are spread over 256 folders, so that a write has only a few files to look at.
MAX_FOLDER_BYTES = 512 << 10
_BLOCK_BYTES = 4096
_DIGEST_BYTES = 20
_SUFFIX = ".xgpu"


@cache
def location() -> str | None:
    """The cache's folder, or None if it is turned off."""
    chosen = os.environ.get("XGPU_CACHE")
    if chosen:
        return None if chosen.lower() == "off" else os.path.abspath(os.path.expanduser(chosen))
    usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    variable = "LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME"
    base = os.path.expanduser(os.environ.get(variable) or usual)
    return os.path.join(base, "xgpu") if os.path.isabs(base) else None


def _source_files(folder: str) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = set(folders) - {"__pycache__"}
        yield from [os.path.join(parent, n) for n in names if n.endswith((".py", ".wgsl"))]


@cache
def _code_digest() -> bytes | None:
    """Tells this code from any other, by sizes and times as Python does for its own bytecode.

    None if a file has changed since the import, so that what is loaded may not be what is there.
    """
    paths = sorted([path for folder in _SOURCES for path in _source_files(folder)])
    paths += [spec.origin for spec in map(find_spec, _LIBRARIES) if spec and spec.origin]
    try:
        found = list(map(os.stat, paths))
    except OSError:
        return None
    if any(_IMPORTED_NS < file.st_ctime_ns <= time.time_ns() for file in found):
        return None
    marks = [(file.st_size, file.st_mtime_ns) for file in found]
    return blake2b(repr((sys.version, paths, marks)).encode(), digest_size=_DIGEST_BYTES).digest()


def key_of(*parts: object, of_code: bool = True) -> str:
    """The key of what depends on these values, and on the code of xgpu and its libraries.

    The values are known by their `repr`. The key is empty, and so finds and keeps nothing, if one
    of them shows only its address.
    """
    if location() is None or (code := _code_digest() if of_code else b"") is None:
        return ""
    text = repr(parts)
    if " at 0x" in text:
        return ""
    return blake2b(code + text.encode(errors="replace"), digest_size=_DIGEST_BYTES).hexdigest()


def _path(key: str) -> str:
    return os.path.join(location() or "", key[:2], key[2:] + _SUFFIX)


def _checksum(key: str, data: bytes) -> bytes:
    return blake2b(key.encode() + data, digest_size=_DIGEST_BYTES).digest()


def load(key: str) -> Any:
    """What was stored under a key, or None."""
    if key:
        with suppress(OSError), open(_path(key), "rb", buffering=0) as file:
            entry = file.read(MAX_FOLDER_BYTES)
            data = entry[_DIGEST_BYTES:]
            if entry[:_DIGEST_BYTES] == _checksum(key, data):
                return json.loads(zlib.decompress(data))
    return None


def store(key: str, value: object) -> None:
    if not key:
        return
    data, path = zlib.compress(json.dumps(value, default=operator.index).encode(), 1), _path(key)
    folder, draft = os.path.dirname(path), f"{path}.{os.urandom(8).hex()}{_SUFFIX}"
    with suppress(OSError):
        # Kernels from here run without bounds checks, so nobody else may write them.
        os.makedirs(os.path.dirname(folder), 0o700, exist_ok=True)
        os.makedirs(folder, 0o700, exist_ok=True)
        try:
            with open(draft, "xb") as file:
                file.write(_checksum(key, data) + data)
            os.replace(draft, path)
        finally:
            _trim(folder)


def _trim(folder: str) -> None:
    """Remove the oldest entries that do not fit, and with them any that were left half written."""
    found = []
    for entry in list(os.scandir(folder)):
        if entry.name.endswith(_SUFFIX):
            with suppress(FileNotFoundError):
                found.append((entry.stat().st_mtime_ns, entry.stat().st_size, entry.path))
    room = MAX_FOLDER_BYTES
    for _, size, path in sorted(found, reverse=True):
        room -= size + -size % _BLOCK_BYTES
        if room < 0:
            with suppress(FileNotFoundError):
                os.remove(path)
