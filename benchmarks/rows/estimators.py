"""Fits of scikit-learn's estimators, by its array API dispatch."""

import importlib
import warnings
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from benchmarks.row import Row, arrays, normal

CLASSES = 3


@lru_cache(maxsize=1)
def _data(fraction: float) -> dict[str, np.ndarray]:
    """X, with classes and a response that depend on it. Its scales take L-BFGS 20 iterations."""
    (X,) = arrays((1_000_000, 100))(fraction)
    scores = X @ normal((100, CLASSES), seed=1) + 3 * normal((len(X), CLASSES), seed=2)
    X *= np.geomspace(4, 0.1, 100, dtype=np.float32)
    return {"X": X, "labels": scores.argmax(axis=1), "response": scores[:, 0].copy()}


def inputs(*names: str) -> Callable[[float], list[np.ndarray]]:
    return lambda fraction: [_data(fraction)[name] for name in names]


def fitting(path: str, *attributes: str, **parameters: Any) -> Callable[..., tuple[Any, ...]]:
    module, _, name = f"sklearn.{path}".rpartition(".")

    def fit(xp: Any, *data: Any) -> tuple[Any, ...]:
        # Imported late, so that the other rows need no scikit-learn.
        import sklearn

        estimator = getattr(importlib.import_module(module), name)(**parameters)
        with sklearn.config_context(array_api_dispatch=True), warnings.catch_warnings():
            warnings.simplefilter("ignore", sklearn.exceptions.ConvergenceWarning)
            estimator.fit(*data)
        return tuple(getattr(estimator, attribute) for attribute in attributes)

    return fit


ROWS = [
    Row(
        "fit_scaler",
        "StandardScaler fit on X",
        inputs("X"),
        fitting("preprocessing.StandardScaler", "mean_", "scale_"),
        1.5,
        imports=("sklearn.preprocessing",),
    ),
    Row(
        "fit_pca",
        "PCA fit on X (covariance_eigh)",
        inputs("X"),
        fitting(
            "decomposition.PCA",
            "components_",
            "explained_variance_",
            n_components=10,
            svd_solver="covariance_eigh",
        ),
        1,
        tolerance=1e-3,
        imports=("sklearn.decomposition",),
    ),
    Row(
        "fit_ridge",
        "Ridge fit on X (svd)",
        inputs("X", "response"),
        fitting("linear_model.Ridge", "coef_", solver="svd"),
        1,
        tolerance=1e-3,
        imports=("sklearn.linear_model",),
    ),
    Row(
        "fit_logistic",
        "LogisticRegression fit on X (20 iterations)",
        inputs("X", "labels"),
        fitting("linear_model.LogisticRegression", "coef_", max_iter=20, tol=0),
        1,
        # Stopped early, L-BFGS magnifies the roundings of float32.
        tolerance=1e-2,
        imports=("sklearn.linear_model",),
    ),
    Row(
        "fit_lda",
        "LinearDiscriminantAnalysis fit on X",
        inputs("X", "labels"),
        fitting("discriminant_analysis.LinearDiscriminantAnalysis", "coef_"),
        1,
        tolerance=1e-3,
        imports=("sklearn.discriminant_analysis",),
    ),
    Row(
        "fit_bayes",
        "GaussianNB fit on X",
        inputs("X", "labels"),
        fitting("naive_bayes.GaussianNB", "theta_", "var_"),
        1,
        tolerance=1e-3,
        imports=("sklearn.naive_bayes",),
    ),
]
