"""The names that the sweep's calls use, each made at its first use."""

import ast
import importlib
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from benchmarks.libraries import Library, Package
from benchmarks.row import normal


def extents(bits: int) -> dict[str, int]:
    """The length of a vector, and the sides of a square, a cube and a matrix to factorise."""
    n, side = 1 << bits, 1 << bits // 2
    return {"n": n, "side": side, "edge": round(n ** (1 / 3)), "order": max(side // 4, 16)}


def _fractions(n: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).uniform(0.05, 0.95, n)


def _positive_definite(*shape: int) -> np.ndarray:
    a = normal((*shape, shape[-1]))
    return a @ a.mT / shape[-1] + np.eye(shape[-1])


# These take a row's dtype, and are strided views in its strided variant. Calls write only to `o`
# and `O`.
VARIED: dict[str, Callable[..., np.ndarray]] = {
    "v": lambda n, **_: normal((n,)),
    "w": lambda n, **_: normal((n,), seed=1),
    "o": lambda n, **_: normal((n,), seed=2),
    "s": lambda n, **_: np.sort(abs(normal((n,)))),
    "x": lambda n, **_: _fractions(n, 0),
    "y": lambda n, **_: _fractions(n, 1),
    "z": lambda n, **_: _fractions(n, 2),
    "r": lambda side, **_: normal((side,)),
    "h": lambda **_: normal((15,), seed=1),
    "H": lambda **_: normal((5, 5), seed=1),
    "m": lambda side, **_: normal((side, side)),
    "k": lambda side, **_: normal((side, side), seed=1),
    "O": lambda side, **_: normal((side, side), seed=2),
    "t": lambda n, **_: normal((n // 16, 16)),
    "c": lambda edge, **_: normal((edge,) * 3),
    "q": lambda order, **_: _positive_definite(order),
    "g": lambda n, **_: _positive_definite(n // 64, 8),
}
FIXED: dict[str, Callable[..., np.ndarray]] = {
    "b": lambda n, **_: normal((n,)) > 0,
    "B": lambda side, **_: normal((side, side)) > 0.5,
    "i": lambda n, **_: np.random.default_rng(0).integers(0, min(n, 1000), n),
    "p": lambda n, **_: np.random.default_rng(0).permutation(n),
    "j": lambda side, **_: np.random.default_rng(0).permutation(side),
    "J": lambda side, **_: np.random.default_rng(0).integers(0, side, (side, side)),
    "u": lambda side, **_: np.random.default_rng(0).integers(0, 256, (side, side, 3), "u1"),
}
# What a program would prepare once. Each library makes its own.
PREPARED = {
    "rng": "np.random.default_rng(0)",
    "edges": "s[:: n // 64].copy()",
    "starts": "np.arange(0, n, 64)",
    "shares": "np.ones(10) / 10",
    "images": "m.reshape(-1, 4, 8, 8)",
    "filters": "k.ravel()[:144].reshape(4, 4, 3, 3)",
    "columns": "np.ext.conv.im2col2d(images, 3)",
    "lu": "sp.linalg.lu_factor(q)",
    "cho": "sp.linalg.cho_factor(q)",
    "bands": "np.stack([x, y + 2, z])",
    "labels": "sp.ndimage.label(B)[0]",
    "regions": "np.arange(1, int(labels.max()) + 1)",
    "places": "np.stack([x, y]) * side",
    "sos": "np.asarray([[0.1, 0.2, 0.1, 1, -0.9, 0.3]] * 2)",
    "S": "sp.sparse.csr_matrix(m * B)",
    "L": "sp.sparse.diags([-1, 2.5, -1], [-1, 0, 1], (len(t),) * 2, 'csr', dtype)",
    "gram": "sp.sparse.csr_matrix(q + 1)",
    "cloud": "t[:side]",
    "points": "np.stack([x, y], 1)[: n // 16]",
    "near": "4 / side",
    "tree": "sp.spatial.KDTree(points)",
    "knots": "np.linspace(0, 1, side, dtype=dtype)",
    "cubic": "sp.interpolate.CubicSpline(knots, r)",
    "spline": "sp.interpolate.make_interp_spline(knots, r)",
    "peaks": "sp.signal.find_peaks(v)[0]",
    "spectra": "sp.signal.stft(v, nperseg=64)[2]",
}


@lru_cache(maxsize=24)
def _on_device(library: Library, name: str, bits: int, dtype: str, strided: bool) -> Any:
    values = (VARIED | FIXED)[name](**extents(bits))
    if name in VARIED:
        if np.dtype(dtype).kind in "iu":
            values = 1 + abs(values) * 40
        elif np.dtype(dtype).kind == "c" and name not in "qg":
            values = values + 1j * np.flip(values)
        values = values.astype(dtype)
    return library.put(values.repeat(2, -1))[..., ::2] if strided else library.put(values)


def scope(library: Library, source: str, bits: int, dtype: str, strided: bool) -> dict[str, Any]:
    """The globals that the source needs. `np` and `sp` are the library's NumPy and SciPy."""
    names: dict[str, Any] = extents(bits) | {"numpy": np, "dtype": np.dtype(dtype)}
    names |= {"np": importlib.import_module(library.name.lower()), "sp": Package(library.scipy)}
    for module in re.findall(r"\bsp\.(\w+\.\w+)\.\w+\(", source):
        importlib.import_module(f"{library.scipy}.{module}")
    for name in used_names(source):
        if name in VARIED:
            names[name] = _on_device(library, name, bits, dtype, strided)
        elif name in FIXED:
            names[name] = _on_device(library, name, bits, "", False)
        elif recipe := PREPARED.get(name):
            names[name] = eval(recipe, scope(library, recipe, bits, dtype, strided))
    return names


def used_names(source: str) -> set[str]:
    return {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}
