"""Fits six estimators on xgpu, and checks them against NumPy's fits in float64.

A fit passes if its attributes agree and it downloads less than a twentieth of the data matrix.
"""

import argparse
import multiprocessing
import os
import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

os.environ["SCIPY_ARRAY_API"] = "1"

import numpy as np
import sklearn
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import StandardScaler

import xgpu
from xgpu import ext

# The iterative fits stop early on purpose.
warnings.simplefilter("ignore", ConvergenceWarning)

CLASSES = 3
# Of the difference from NumPy's attribute, relative by norm.
TOLERANCES = {"float32": 1e-3, "float64": 1e-9}
DOWNLOAD_SHARE = 0.05


class Data(NamedTuple):
    X: Any
    labels: Any
    response: Any
    centres: Any


def make_data(rows: int, columns: int) -> Data:
    """Overlapping classes, whose first columns have well separated variances."""
    rng = np.random.default_rng(0)
    labels = rng.integers(CLASSES, size=rows)
    centres = 0.15 * rng.standard_normal((CLASSES, columns), np.float32)
    X = rng.standard_normal((rows, columns), np.float32)
    X *= 1 + 2 * 0.7 ** np.arange(columns, dtype=np.float32)
    X += centres[labels]
    response = X @ rng.standard_normal(columns, np.float32) + rng.standard_normal(rows, np.float32)
    return Data(X, labels, response, centres)


def converted(data: Data, xp: Any, dtype: str) -> Data:
    return Data(
        *[xp.asarray(part, dtype=dtype if part.dtype.kind == "f" else None) for part in data]
    )


def _mixture(data: Data) -> Any:
    # The default start is k-means, which takes only NumPy's arrays.
    start = {"init_params": "random", "means_init": 3 * data.centres, "random_state": 0}
    return GaussianMixture(CLASSES, max_iter=2, tol=0, **start).fit(data.X)


FITS: dict[str, tuple[Callable[[Data], Any], str]] = {
    "StandardScaler": (lambda data: StandardScaler().fit(data.X), "mean_ var_"),
    "PCA": (
        lambda data: PCA(5, svd_solver="covariance_eigh").fit(data.X),
        "components_ explained_variance_",
    ),
    "Ridge": (lambda data: Ridge(solver="svd").fit(data.X, data.response), "coef_"),
    "LogisticRegression": (
        lambda data: LogisticRegression(max_iter=10).fit(data.X, data.labels),
        "coef_",
    ),
    "LinearDiscriminantAnalysis": (
        lambda data: LinearDiscriminantAnalysis().fit(data.X, data.labels),
        "coef_ intercept_ means_",
    ),
    "GaussianMixture": (_mixture, "weights_ means_ covariances_"),
}


def largest_difference(ours: Any, reference: Any, attributes: str) -> float:
    pairs = [(getattr(ours, name), getattr(reference, name)) for name in attributes.split()]
    return float(np.max([np.linalg.norm(ext.gather(a) - b) / np.linalg.norm(b) for a, b in pairs]))


def fit_with_numpy(name: str, rows: int, columns: int) -> Any:
    return FITS[name][0](converted(make_data(rows, columns), np, "float64"))


def fit_on_device(name: str, data: Data) -> tuple[Any, ext.Ledger, float]:
    start = time.perf_counter()
    with sklearn.config_context(array_api_dispatch=True), ext.record() as ledger:
        fitted = FITS[name][0](data)
        ext.synchronize()
    return fitted, ledger, time.perf_counter() - start


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m conformance.sklearn_fits", description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--columns", type=int, default=100)
    parser.add_argument("--estimators", nargs="+", choices=FITS, default=list(FITS))
    parser.add_argument("--dtypes", nargs="+", choices=TOLERANCES, default=list(TOLERANCES))
    parser.add_argument("--jobs", type=int, default=2, help="NumPy's fits that run side by side")
    options = parser.parse_args()
    size = options.rows, options.columns
    print(f"{options.rows:,} x {options.columns} on {xgpu.empty(0).device.info.name}\n")
    print("| estimator | dtype | difference | bytes downloaded | on the host | first fit, s | |")
    print("|---|---|--:|--:|---|--:|---|")
    failures = 0
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn")) as pool:
        references = {name: pool.submit(fit_with_numpy, name, *size) for name in options.estimators}
        data = make_data(*size)
        on_device = {dtype: converted(data, xgpu, dtype) for dtype in options.dtypes}
        ours = {(n, d): fit_on_device(n, on_device[d]) for n in references for d in on_device}
        for (name, dtype), (fitted, ledger, seconds) in ours.items():
            X = on_device[dtype].X
            difference = largest_difference(fitted, references[name].result(), FITS[name][1])
            passed = difference <= TOLERANCES[X.dtype.name]
            passed &= ledger.bytes_downloaded < DOWNLOAD_SHARE * X.nbytes
            failures += not passed
            fallbacks = ", ".join(sorted({placement.op for placement in ledger.fallbacks}))
            cells = [name, X.dtype, f"{difference:.1e}", f"{ledger.bytes_downloaded:,}", fallbacks]
            cells += [f"{seconds:.2f}", "passed" if passed else "FAILED"]
            print(f"| {' | '.join(map(str, cells))} |", flush=True)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
