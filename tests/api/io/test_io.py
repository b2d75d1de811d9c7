"""Files and printing."""

import io

import numpy as np
import pytest
from support import DEVICE, assert_same, put, sample

import xgpu as xp
from xgpu import ext


def test_text_is_numpys_and_downloads_only_what_it_shows():
    assert repr(put(np.int8([[1, 2], [3, 4]]))) == (
        f"Array([[1, 2],\n       [3, 4]], dtype=int8, device={DEVICE})"
    )
    a = np.arange(10**6, dtype=np.int32).reshape(100, 2, 5000)
    x = put(a)
    with ext.record() as ledger:
        assert str(x) == str(a)
    assert ledger.bytes_downloaded < 1000
    assert "shape=(100, 2, 5000)" in repr(x)


A = sample((3, 4), "float32")
V = np.int32([1, 2, 3])


def test_files(tmp_path):
    x, path = put(A, "transposed"), tmp_path / "x"
    for module in (xp, np):
        module.save(path, x)
        assert_same(xp.load(f"{path}.npy"), A)
        module.savetxt(path, x, delimiter=",")
        assert_same(xp.loadtxt(path, xp.float32, delimiter=",", unpack=True), A.T)
        for save in (module.savez, module.savez_compressed):
            save(path, x, v=put(V))
            with xp.load(f"{path}.npz") as archive:
                assert sorted(archive) == sorted(archive.files) == ["arr_0", "v"]
                assert_same(archive["v"], V)
    x.tofile(path)
    assert_same(xp.fromfile(path, "float32"), A.ravel())
    assert_same(xp.genfromtxt(io.StringIO("1,,3"), delimiter=","), [1, np.nan, 3])
    with pytest.raises(ValueError, match="load: an array is a copy"):
        xp.load(f"{path}.npy", "r+")
