"""StandardScaler, PCA and a linear classifier on scikit-learn's digits, on xgpu and on NumPy."""

import os
import sys
from collections import Counter
from types import ModuleType

# SciPy reads this when it is imported.
os.environ["SCIPY_ARRAY_API"] = "1"

import numpy as np
import sklearn
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import xgpu
from xgpu import ext


def predict(xp: ModuleType, train: np.ndarray, labels: np.ndarray, test: np.ndarray) -> np.ndarray:
    pipeline = make_pipeline(
        StandardScaler(), PCA(30, svd_solver="covariance_eigh"), LinearDiscriminantAnalysis()
    )
    with sklearn.config_context(array_api_dispatch=True):
        pipeline.fit(xp.asarray(train), xp.asarray(labels))
        return np.asarray(pipeline.predict(xp.asarray(test)))


def main() -> int:
    device = xgpu.__array_namespace_info__().default_device()
    print(f"device:   {device}, {device.info.name} ({device.info.backend})")

    images, digits = load_digits(return_X_y=True)
    train, test, labels, truth = train_test_split(images, digits, random_state=0)
    with device, ext.record() as ledger:
        ours = predict(xgpu, train, labels, test)
    reference = predict(np, train, labels, test)

    print(f"accuracy: {np.mean(ours == truth):.4f} (NumPy: {np.mean(reference == truth):.4f})")
    print(f"          {np.sum(ours == reference)} of {truth.size} predictions are NumPy's")
    print(f"ledger:   {ledger.dispatches} dispatches, {ledger.compiles} compiles")
    print(
        f"          {ledger.bytes_uploaded:,} bytes uploaded, {ledger.bytes_downloaded:,} "
        f"downloaded (the training matrix has {train.size:,} elements)"
    )
    on_host = Counter(f"{p.op} ({p.refusal.name})" for p in ledger.fallbacks)
    print(f"on host:  {', '.join(f'{n} x {op}' for op, n in on_host.items()) or 'nothing'}")
    return int(not np.array_equal(ours, reference))


if __name__ == "__main__":
    sys.exit(main())
