"""Prints the error of `xgpu.fft.fft` on normal data, by norm and in units of eps.

The reference is SciPy's transform in the next wider precision; for complex128 that is long double,
so it needs a platform on which long double is wider than double.
"""

import numpy as np
import scipy.fft

import xgpu as xp
from xgpu import ext

SHAPES = [(4, 1000), (4, 1009), (256, 1000), (64, 4096), (1, 2**20), (1, 3**13), (1, 1_000_003)]
WIDER = {"complex64": np.complex128, "complex128": np.clongdouble}


def error(shape: tuple[int, int], dtype: str) -> float:
    real, imaginary = np.random.default_rng(0).standard_normal((2, *shape))
    values = (real + 1j * imaginary).astype(dtype)
    expected = scipy.fft.fft(values.astype(WIDER[dtype]))
    difference = np.asarray(xp.fft.fft(xp.asarray(values))) - expected
    return float(np.linalg.norm(difference) / np.linalg.norm(expected) / np.finfo(dtype).eps)


@ext.fallback("error")
def main() -> None:
    info = xp.__array_namespace_info__()
    dtypes = list(info.dtypes(kind="complex floating"))
    print(info.default_device().info.name, end="\n\n")
    print(f"| rows x length | {' | '.join(dtypes)} |\n|---|{'--:|' * len(dtypes)}")
    for shape in SHAPES:
        errors = " | ".join(f"{error(shape, dtype):.1f}" for dtype in dtypes)
        print(f"| {shape[0]} x {shape[1]:,} | {errors} |", flush=True)


if __name__ == "__main__":
    main()
