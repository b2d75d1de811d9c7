"""NumPy's own functions, called on xgpu arrays."""

import re

import numpy as np
import pytest
import scipy.special
from support import DEVICE, assert_close, assert_same, narrowed, put, sample

import xgpu as xp
from xgpu import ext
from xgpu._interop.lookup import counterpart

X = sample((3, 4), "float32")
ARRAYS = {
    "x": X,
    "v": np.sort(X[0]),
    "s": X @ X.T + np.eye(3, dtype=np.float32),
    "n": np.array([2, 0, 1, 2], np.int32),
    "g": np.array([np.nan, 1, -np.inf, np.inf], np.float32),
}

# These run on the adapter: they have a composition of their own, or test the dispatch.
ON_DEVICE = """
add(x, 1); subtract(X, x); add.reduce(x); add.accumulate(x, 1); maximum.reduce(x, axis=None)
multiply.outer(v, v); divide(n, 2, dtype='f4'); less(x, v, dtype=bool); matmul(x, v); fmax(g, v)
sum(x, 1, keepdims=True); sum(x, axis=0, out=None, dtype=None); var(x, 0, ddof=1); clip(x, 0, v)
zeros_like(x, shape=(2,)); full_like(n, 3); asarray([1, 2], 'i4', like=x); concatenate([x, X], 1)
where(x > 0, x, 0); isclose(g, g[::-1], equal_nan=True); nan_to_num(g); diag(v, -1); split(x, 2, 1)
average(x, 1, v * v); unique(n, return_counts=True); allclose(x, X); array_equal(g, g); dot(x, v)
"""
# These only rename arguments, which the cpu device checks without compiling anything.
RENAMED = """
deg2rad(x); degrees(x); rad2deg(x); radians(x); exp2(x); fabs(x); fmin(v, g); rint(x); divmod(x, 2)
reciprocal(x); vecdot(x, v); multiply.accumulate(x); multiply.reduce(x, 1); minimum.reduce(x)
fmax.reduce(g); fmin.reduce(g); logical_and.reduce(x > 0); logical_or.reduce(x > 0, 1)
arange(1, 5, like=x); array(x, like=x); asanyarray(X, like=x); copy(x); eye(2, k=1, like=x)
empty((0, 2), like=x); empty_like(x[:0]); full(2, 1.5, like=x); ones(2, like=x); zeros(2, like=x)
ones_like(x, int); meshgrid(v, v); tril(x, 1); triu(x); all(x, 0); any(x); argmax(x, 1); argmin(x)
cumprod(x, 0); cumsum(x); diagonal(x, 1); max(x, 0); mean(x, 0, 'f8'); min(x); nonzero(n)
ravel(x); repeat(x, 2, 1); round(x, 1); squeeze(x[:1]); std(x); swapaxes(x, 0, 1); take(x, n, 1)
trace(x); array_split(v, 3); array_split(v, [1, 9]); column_stack([v, x.T]); hstack([v, 1])
vdot(x, x); bincount(n, v); cumulative_sum(v); cumulative_prod(x, axis=0); real(x); imag(x)
broadcast_arrays(x, v); broadcast_to(v, (2, 4)); expand_dims(v, 0); reshape(x, (4, 3)); tile(v, 2)
unstack(x); nanargmax(g); nanargmin(g); nancumprod(g); nancumsum(x, 1); nanmax(g); nanmean(x, 0)
nanmin(g); nanprod(x); nanstd(x, 1); nansum(x); nanvar(x, ddof=1); gradient(v); kron(x, v)
matrix_transpose(x); median(x, 1); nanmedian(g); quantile(x, 0.3, 1); percentile(x, 30, 1)
transpose(x); unravel_index(n, (2, 2)); isin(n, [1, 2]); unique_all(n); unique_counts(n)
unique_inverse(n); unique_values(v); lib.stride_tricks.sliding_window_view(v, 2); amax(x); amin(x)
append(x, v); argsort(x, 0, 'stable'); argwhere(x > 0); around(x); astype(x, 'i4'); atleast_1d(v[0])
atleast_2d(v, x); count_nonzero(n); diff(x, 2); einsum('ij,j', x, v); flatnonzero(n); flip(x, 1)
moveaxis(x, 0, 1); outer(x, v); pad(v, 1, 'edge'); ptp(x, 0); roll(x, 1, 0); searchsorted(v, x)
sort(x, None); stack([v, v], 1); take_along_axis(v, n, 0); tensordot(x, x, (0, 0)); vstack([x, v])
prod(x, 1); inner(x, v); ravel_multi_index((n, n), (3, 4)); array(v, ndmin=2, like=v)
where(n); copyto(x, v); put_along_axis(v, n[:2], 0, 0); clip(n, min=1); diag(x); average(x)
fft.fft(x, 6); fft.fft2(x); fft.fftn(x); fft.fftshift(x, 0); fft.hfft(x); fft.ifft(x, axis=0)
fft.ifft2(x); fft.ifftn(x); fft.ifftshift(x); fft.ihfft(x); fft.irfft(x); fft.irfft2(x)
fft.irfftn(x); fft.rfft(x, norm='ortho'); fft.rfft2(x); fft.rfftn(x); linalg.cholesky(s)
linalg.det(s); linalg.inv(s); linalg.matrix_power(s, 2); linalg.slogdet(s); linalg.solve(s, x)
linalg.matrix_norm(x); linalg.norm(x, 1, 0); linalg.vector_norm(x); linalg.cross(s, s.T[::-1])
linalg.diagonal(x); linalg.matmul(s, x); linalg.matrix_transpose(x); linalg.outer(v, v)
linalg.tensordot(x, x); linalg.trace(s); linalg.vecdot(x, v); linalg.cond(s); linalg.pinv(x)
linalg.lstsq(x.T, v); linalg.matrix_rank(x); linalg.eigh(s); linalg.eigvalsh(s, 'U')
linalg.svdvals(x); linalg.qr(x, 'r'); linalg.svd(x, False); linalg.svd(x, compute_uv=False)
linalg.eigvals(s)
"""
ON_HOST = "emath.arctanh(x); emath.log10(x)"


def calls(text):
    return re.split(r"; |\n", text.strip())


def check(call):
    """The call gives on xgpu arrays what it gives on ndarrays, and changes them alike."""
    ours = {name: put(values) for name, values in ARRAYS.items()}
    numpys = {name: values.copy() for name, values in ARRAYS.items()}
    got, expected = (eval(f"np.{call}", {"np": np, "X": X, **names}) for names in (ours, numpys))
    if not isinstance(expected, tuple | list):
        got, expected = [got], [expected]
    for part, reference in zip([*got, *ours.values()], [*expected, *numpys.values()], strict=True):
        if reference is None or type(reference) is bool:
            assert part is reference
        elif part.dtype.kind in "fc":
            assert part.dtype in (reference.dtype, narrowed(reference.dtype))
            assert_close(part.astype("complex64"), reference, eps=64, scale=1, dtype="complex64")
        else:
            assert isinstance(part, xp.Array) and part.tolist() == np.asarray(reference).tolist()


@pytest.mark.parametrize("call", calls(ON_DEVICE))
def test_known_functions_run_on_the_device(call):
    check(call)


@pytest.mark.parametrize("call", calls(RENAMED))
def test_xgpus_functions_take_numpys_arguments(call, monkeypatch):
    monkeypatch.delattr("xgpu._interop.protocols.run_on_host")
    with ext.Device("cpu"):
        check(call)


def test_every_function_that_numpy_hands_over_finds_its_namesake():
    for ours, theirs in [(xp, np), (xp.linalg, np.linalg), (xp.fft, np.fft)]:
        for name in {*ours.__all__} & {*theirs.__all__}:
            function = getattr(theirs, name)
            if isinstance(function, np.ufunc) or hasattr(function, "_implementation"):
                namesake = getattr(ours, function.__name__)
                assert counterpart(function) is getattr(namesake, "_numpy_form", namesake), name


@pytest.mark.parametrize("call", calls(ON_HOST))
def test_unknown_functions_run_on_the_host_and_enter_the_ledger(call):
    with pytest.raises(ext.FallbackError):
        check(call)
    with ext.fallback("allow"), ext.record() as ledger:
        check(call)
    (placement,) = ledger.fallbacks
    assert placement.op.endswith(call.partition("(")[0].rpartition(".")[2])
    assert placement.refusal is ext.Refusal.UNSUPPORTED


@pytest.mark.parametrize(
    "call",
    [
        *("fill_diagonal(x[1:], 5)", "put(v, n, 7)", "add.at(v, n, 1)", "cbrt(v, out=v)"),
        *("cumsum(v, 0, None, g)", "nan_to_num(g, copy=False)", "modf(v, out=(v, g))"),
    ],
)
def test_writes_on_the_host_come_back(call):
    with ext.fallback("allow"):
        check(call)


def test_results_that_no_device_can_hold_stay_numpys():
    x = put(X)
    with ext.fallback("allow"):
        assert np.array2string(x) == np.array2string(X)
        assert np.add(x, 1, dtype=object).tolist() == np.add(X, 1, dtype=object).tolist()
        assert np.where(x > 0, "+", "-").tolist() == np.where(X > 0, "+", "-").tolist()
        assert np.add(x, np.ma.masked_less(X, 0)).count() == np.count_nonzero(X >= 0)


def test_out():
    x, out, on_host = put(X), put(np.zeros_like(X)), np.ones_like(X)
    assert np.negative(x, out=out, where=x > 0) is out
    assert_same(out, np.where(X > 0, -X, np.float32(0)))
    row = out[0]
    assert np.max(x, axis=0, out=row) is row and np.minimum.reduce(x, out=out[1]).shape == (4,)
    assert_same(out[:2], [X.max(0), X.min(0)])
    on_host += x
    assert type(on_host) is np.ndarray and on_host.tolist() == (X + 1).tolist()


def test_a_bad_out_is_left_alone():
    x, out = put(X), put(np.zeros((3, 4), np.int32))
    with pytest.raises(TypeError, match="add: cannot write a float32 result into out of int32"):
        np.add(x, 1, out=out)
    with pytest.raises(ValueError, match=r"^sum: out has shape \(3, 4\), and the result \(4,"):
        np.sum(x, axis=0, out=out)
    assert not ext.gather(out).any()


def test_questions_about_an_array_move_nothing():
    x, other = put(X), put(X)
    with ext.record() as ledger:
        assert (np.ndim(x), np.shape(x), np.size(x, 1)) == (2, (3, 4), 4)
        assert np.result_type(x, 1j) == np.complex64 and np.isrealobj(x)
        assert np.may_share_memory(x, x.T) and np.may_share_memory(x[:, 0], x[:, 1])
        assert not np.shares_memory(x[:, 0], x[:, 1]) and np.shares_memory(x[0], x[:, 1])
        assert not np.may_share_memory(x, other) and not np.may_share_memory(x, X)
    assert (ledger.bytes_downloaded, ledger.dispatches, ledger.fallbacks) == (0, 0, [])


def test_results_follow_the_device_of_the_arguments():
    x = put(X)
    with ext.Device("cpu"):
        assert np.vstack([X, x]).device is np.zeros(2, "f4", like=x).device is DEVICE


def test_other_libraries_get_their_turn():
    class Wrapper:
        def __array_ufunc__(self, *_, **__):
            return "ufunc"

        def __array_function__(self, *_):
            return "function"

    assert np.add(put(X), Wrapper()) == "ufunc"
    assert np.concatenate([put(X), Wrapper()]) == "function"


class Metres(np.ndarray):
    def __array_ufunc__(self, *_, **__):
        return "ufunc"

    def __array_function__(self, *_):
        return "function"


def test_a_subclass_with_its_own_protocol_is_asked_first():
    x, metres = put(X), X.view(Metres)
    assert x * metres == metres * x == np.add(x, metres) == "ufunc"
    assert np.concatenate([x, metres]) == "function"


@pytest.mark.parametrize("other", [X.view(Metres), np.ma.masked_less(X, 0)], ids=type)
@pytest.mark.parametrize("code", ["x += y", "x[...] = y", "xp.asarray(y, device=x.device)"])
def test_a_mask_or_a_protocol_is_never_stripped(code, other):
    with pytest.raises(TypeError, match=r"masked arrays|arithmetic of its own"):
        exec(code, {"xp": xp, "x": put(X), "y": other})


@pytest.mark.parametrize(
    "call",
    [
        *("put(v=3, ind=[0], a=v)", "copyto(src=n, dst=v, casting='unsafe')"),
        *("putmask(x, values=1, mask=x > 0)", "place(vals=[1, 2], mask=x > 0, arr=x)"),
        *("fill_diagonal(val=2, a=x)", "nan_to_num(copy=False, x=g)", "sum(axis=0, a=x)"),
    ],
)
@pytest.mark.parametrize("has_function", [True, False])
def test_arguments_may_come_by_keyword_in_any_order(call, has_function, monkeypatch):
    if not has_function:
        monkeypatch.setattr("xgpu._interop.protocols.counterpart", lambda _: None)
    with ext.fallback("allow"), ext.Device("cpu"):
        check(call)


def test_numpy_can_write_to_its_own_array():
    target = np.zeros(4, "float32")
    np.copyto(target, put(X[0]))
    np.put(target, put(np.array([1])), 7)
    assert target.tolist() == [X[0, 0], 7, *X[0, 2:]]


def test_another_librarys_ufunc_is_not_taken_for_numpys():
    with pytest.raises(ext.FallbackError):
        scipy.special.round(put(X))
