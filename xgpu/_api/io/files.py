"""Reading and writing files. NumPy does the work, and arrays of numbers are transferred."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np

from xgpu._api.array import Array
from xgpu._api.conversion import downloading
from xgpu._api.foreign import adopted

__all__ = [
    "fromfile", "genfromtxt", "load", "loadtxt", "save", "savetxt", "savez", "savez_compressed",
]  # fmt: skip

_NOT_IN_NAMES = inspect.signature(np.genfromtxt).parameters["deletechars"].default


class Archive(Mapping[str, Any]):
    """The arrays of an `.npz` file by name. Each is read and uploaded when it is asked for."""

    def __init__(self, archive: Any) -> None:
        self._archive = archive
        self.files: list[str] = archive.files

    def __getitem__(self, name: str) -> Any:
        return adopted(self._archive[name])

    def __contains__(self, name: object) -> bool:
        return name in self._archive

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)

    def close(self) -> None:
        self._archive.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def load(
    file: Any,
    mmap_mode: str | None = None,
    allow_pickle: bool = False,
    fix_imports: bool = True,
    encoding: str = "ASCII",
    *,
    max_header_size: int = 10000,
) -> Any:
    """The array in an `.npy` file, or a mapping of those in an `.npz` file.

    The other arguments are those of `numpy.load`. An array is a copy, so `mmap_mode` cannot be one
    that writes to the file.
    """
    if mmap_mode not in (None, "r", "c"):
        raise ValueError(
            f"load: an array is a copy of the file, so mmap_mode {mmap_mode!r} is lost"
        )
    loaded = np.load(**locals())
    return Archive(loaded) if isinstance(loaded, np.lib.npyio.NpzFile) else adopted(loaded)


def _columns(table: Any) -> Any:
    """Unpacked records are a list of columns, each of its own dtype."""
    return list(map(adopted, table)) if isinstance(table, list) else adopted(table)


def loadtxt(
    fname: Any,
    dtype: Any = float,
    comments: str | Sequence[str] | None = "#",
    delimiter: Any = None,
    converters: Any = None,
    skiprows: int = 0,
    usecols: int | Sequence[int] | None = None,
    unpack: bool = False,
    ndmin: int = 0,
    encoding: str | None = None,
    max_rows: int | None = None,
    *,
    quotechar: str | None = None,
    like: Array | None = None,
) -> Array:
    """The table in a text file. The arguments are those of `numpy.loadtxt`."""
    return _columns(np.loadtxt(**locals()))


def genfromtxt(
    fname: Any,
    dtype: Any = float,
    comments: str | Sequence[str] | None = "#",
    delimiter: Any = None,
    skip_header: int = 0,
    skip_footer: int = 0,
    converters: Any = None,
    missing_values: Any = None,
    filling_values: Any = None,
    usecols: Any = None,
    names: Any = None,
    excludelist: Sequence[str] | None = None,
    deletechars: str = _NOT_IN_NAMES,
    replace_space: str = "_",
    autostrip: bool = False,
    case_sensitive: bool | str = True,
    defaultfmt: str = "f%i",
    unpack: bool | None = None,
    usemask: bool = False,
    loose: bool = True,
    invalid_raise: bool = True,
    max_rows: int | None = None,
    encoding: str | None = None,
    *,
    ndmin: int = 0,
    like: Array | None = None,
) -> Array:
    """`loadtxt` for a table with missing values. The arguments are those of `numpy.genfromtxt`."""
    return _columns(np.genfromtxt(**locals()))


def fromfile(
    file: Any,
    dtype: Any = float,
    count: int = -1,
    sep: str = "",
    offset: int = 0,
    *,
    like: Array | None = None,
) -> Array:
    """The vector that `Array.tofile` wrote. The arguments are those of `numpy.fromfile`."""
    return adopted(np.fromfile(**locals()))


save = downloading(np.save, "Write `arr` to an `.npy` file.")
savez = downloading(np.savez, "Write arrays to an `.npz` file, by name or as `arr_0` and so on.")  # type: ignore[arg-type]
savez_compressed = downloading(np.savez_compressed, "`savez`, with compression.")  # type: ignore[arg-type]
savetxt = downloading(np.savetxt, "Write a vector or a matrix as text.")
