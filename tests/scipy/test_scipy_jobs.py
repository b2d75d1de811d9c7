"""The benchmarks' jobs, at a small size: they give SciPy's answers, and stay on the device."""

import numpy as np
import pytest
import scipy

import xgpu as xp
import xgpu.scipy
from benchmarks.rows.scipy_jobs import ROWS

FRACTION = 0.002


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.name)
def test_a_job(row):
    inputs = row.inputs(FRACTION)
    expected = row.work(np, scipy, *inputs)
    arrays = [xp.asarray(x) for x in inputs]
    with xp.ext.record() as ledger:
        got = np.asarray(row.work(xp, xgpu.scipy, *arrays))
    assert (got.shape, got.dtype) == (expected.shape, expected.dtype) and expected.size > 20
    # Its columns may be different quantities, so each is held to its own size.
    errors, sizes = (np.linalg.norm(x, axis=0) for x in (got - expected, expected))
    assert (errors <= row.tolerance * sizes).all()
    assert ledger.bytes_downloaded - got.nbytes < 0.01 * sum(x.nbytes for x in inputs)
