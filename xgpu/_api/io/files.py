"""Reading and writing files. Each function is NumPy's, and a transfer of what is numbers."""

from collections.abc import Iterator, Mapping
from typing import Any, Self

import numpy as np

from xgpu._api.conversion import on_host
from xgpu._api.foreign import adopted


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


def load(file: Any, mmap_mode: str | None = None, *arguments: Any, **options: Any) -> Any:
    """The array in an `.npy` file, or a mapping of those in an `.npz` file.

    The other arguments are those of `numpy.load`. An array is a copy, so `mmap_mode` cannot be one
    that writes to the file.
    """
    if mmap_mode not in (None, "r", "c"):
        raise ValueError(
            f"load: an array is a copy of the file, so mmap_mode {mmap_mode!r} is lost"
        )
    loaded = np.load(file, mmap_mode, *arguments, **options)  # type: ignore[arg-type]
    return Archive(loaded) if isinstance(loaded, np.lib.npyio.NpzFile) else adopted(loaded)


def _columns(table: Any) -> Any:
    """Unpacked records are a list of columns, each of its own dtype."""
    return list(map(adopted, table)) if isinstance(table, list) else adopted(table)


def loadtxt(fname: Any, *arguments: Any, **options: Any) -> Any:
    """The table in a text file. The arguments are those of `numpy.loadtxt`."""
    return _columns(np.loadtxt(fname, *arguments, **options))


def genfromtxt(fname: Any, *arguments: Any, **options: Any) -> Any:
    """`loadtxt` for a table with missing values. The arguments are those of `numpy.genfromtxt`."""
    return _columns(np.genfromtxt(fname, *arguments, **options))


def fromfile(file: Any, *arguments: Any, **options: Any) -> Any:
    """The vector that `Array.tofile` wrote. The arguments are those of `numpy.fromfile`."""
    return adopted(np.fromfile(file, *arguments, **options))


def save(file: Any, arr: Any, allow_pickle: bool = True) -> None:
    """Write `arr` to an `.npy` file."""
    on_host(np.save, file, arr, allow_pickle=allow_pickle)


def savez(file: Any, *args: Any, **kwds: Any) -> None:
    """Write arrays to an `.npz` file, under their keywords or as `arr_0`, `arr_1` and so on."""
    on_host(np.savez, file, *args, **kwds)


def savez_compressed(file: Any, *args: Any, **kwds: Any) -> None:
    """`savez`, with compression."""
    on_host(np.savez_compressed, file, *args, **kwds)


def savetxt(fname: Any, X: Any, *arguments: Any, **options: Any) -> None:
    """Write a vector or a matrix as text. The other arguments are those of `numpy.savetxt`."""
    on_host(np.savetxt, fname, X, *arguments, **options)
