"""A function that repeats its host calls gives what it gave when it made them itself."""

import numpy as np
import pytest
from scipy import special
from support import DEVICE, assert_same, narrowed

import xgpu as xp
from xgpu import ext
from xgpu._api.replayed import REPLAYED
from xgpu._engine.replay import CALLS_BEFORE_REPLAY, replaying

ENOUGH = CALLS_BEFORE_REPLAY + 6
# Where terms of about ten cancel, as in a transform.
ROUNDING = 100 * np.finfo(narrowed(float)).eps
CALLS = """
    np.arange(5); np.empty(3).shape; np.empty_like(A).shape; np.eye(3, k=1); np.full(3, 2.5)
    np.full_like(A, 2); np.identity(2); np.linspace(0, 1, 5); np.ones((2, 3)); np.ones_like(A)
    np.zeros(3, np.int8); np.zeros_like(A); np.zeros(()); np.linspace(v, w, 3); np.full(2, s)
    A.astype(int); A.copy(); np.copy(A); A.flatten(); np.tril(A); np.triu(A, 1); s.copy()
    np.expand_dims(A, 1); np.flip(A); np.fliplr(A); np.flipud(A); (A * 1j).imag; (A + 1j).real
    np.moveaxis(A, 0, 1); A.ravel(); A.reshape(-1, 1); A[:1].squeeze(); A.swapaxes(0, 1)
    np.append(v, 1.5); np.append(v, s); np.column_stack((v, w)); np.concat([v, v]); A.imag
    np.concatenate([A[1:], A[:2]]); np.dstack([A, A]); np.hstack([s, v]); np.pad(A, 1)
    np.roll(A, 1); np.roll(A, (1, -1), axis=(1, 0)); np.stack([v, w], 1); np.tile(v, (2, 2))
    np.vstack([A[0], A[1]]); np.vstack([A[:, 0], A[0]]); np.roll(v, i); np.zeros(i); np.tile(v, i)
    (A > 0).all(0); np.amax(A); np.amin(A, 0); (A > 9).any(); A.argmax(1); A.argmin(); s.sum()
    np.count_nonzero(A); A.max(initial=s); A.mean(0); A.min(); A.prod(1); np.ptp(A); A.std(ddof=1)
    A.sum(axis=1, keepdims=True); A.sum(where=A > 0); A.var(1); A.sum(i - 1); np.sum(v, out=None)
    np.angle(A * 1j); np.argsort(A, stable=True); A.clip(-1, 2.5); np.clip(v, s, w); A.cumprod()
    A.cumsum(1); np.diff(A, 2); np.isclose(v, w); np.round(A / 7, 2); np.sort(A); np.gradient(v)
    np.where(v > 0, v, w); np.where(v > 0, 1.0, 0); np.where(v > 0)[0]
    np.where(s > 0, s > 1, s > 2)
    np.cross(v, w); np.cross(v, v); np.inner(A, v); np.kron(v, w); np.linalg.norm(A, axis=0)
    np.outer(v, v); np.outer(v, w); np.tensordot(A, A, 1); A.trace(); np.vdot(v, w)
    np.vecdot(A, v); np.linalg.vector_norm(v, ord=1); np.diff(v, prepend=s); np.gradient(v, s)
    np.bartlett(5); np.blackman(i + 2); np.hamming(4); np.hanning(6); np.indices((2, 3)); np.tri(3)
    np.logspace(0, 1, 4); np.meshgrid(v, w); np.meshgrid(v, v, copy=False); np.vander(v, 3)
    np.block([[A, A], [A, A]]); A.repeat(2, 1); np.repeat(v, i); np.repeat(v, n); np.tile(i, i)
    np.resize(A, 11); np.rot90(A); A.transpose(1, 0); np.gradient(A); np.inner(v, w); np.i0(A / 9)
    np.iscomplex(A); np.isreal(A); np.isneginf(N); np.isposinf(N); np.nan_to_num(N); np.sinc(A)
    np.nan_to_num(N[0, 0]); np.select([v < 0, w < 0], [v, w], s); np.average(A, 0, abs(v), True)
    np.corrcoef(A + np.eye(3) / 4); np.cov(v); np.cov(A, aweights=abs(v)); np.ediff1d(A, s)
    np.median(A, 0); np.nanmedian(N); np.trapezoid(A, v); np.unwrap(A); np.nanargmax(N)
    np.cumulative_prod(v); np.cumulative_sum(v, include_initial=True); np.nanargmin(N)
    np.nancumprod(N); np.nancumsum(N, 0); np.nanmax(N); np.nanmin(N); np.nanmean(N); np.nanstd(N)
    np.nanprod(N, 1); np.nansum(N); np.nanvar(N); np.nanmax(A, initial=N[1, 1])
    np.argpartition(v * 9 + np.arange(3), 1); np.partition(v, 1); np.partition(v, i)[i]
    np.digitize(A, np.sort(v + np.arange(3) / 9)[:: 2 * int(i) - 3]); np.isin(A, v); np.lexsort(A)
    np.lexsort((v, w)); np.fft.fft(A); np.fft.fft2(A); np.fft.fftn(A); np.fft.fftshift(A)
    np.fft.ifft(A, 4); np.fft.ifft2(A); np.fft.ifftn(A); np.fft.ifftshift(v); np.fft.irfft(A)
    np.fft.irfft2(A); np.fft.irfftn(A); np.fft.rfft(v, i); np.fft.rfft2(A); np.fft.rfftn(A)
    sp.softmax(A, 0); sp.log_softmax(A); sp.logsumexp(A); sp.logsumexp(A, 1, v, return_sign=True)
    np.diag(v); np.diag(A); np.diagflat(v, 1); np.packbits(A > 0); np.kaiser(4, 2); np.kaiser(4, s)
    np.unpackbits(n.astype(np.uint8)); np.polyval(v, w); np.polyval([1, s], v); np.polyval(v, v)
    np.fft.fftfreq(4); np.fft.rfftfreq(5, s); np.add.reduce(A, 1); np.maximum.accumulate(v)
    np.multiply.outer(v, w); np.subtract.reduce(v, initial=s); np.allclose(v, w, 0, 9)
    np.geomspace(1, 8, 4); np.geomspace(abs(s), 8, 4)
    np.minmax(A, 0) if np is xp else (A.min(0), A.max(0))
    np.top_k(v, 2)[0] if np is xp else np.sort(v)[:0:-1]
"""
CALLS = [call.strip() for call in CALLS.strip().replace("\n", ";").split(";")]


@pytest.fixture(autouse=True)
def default_policy():
    with ext.fallback("warn"):
        yield


def test_each_name_is_tried():
    assert [name for name in REPLAYED if f".{name}" not in str(CALLS)] == []


@pytest.mark.parametrize("arrange", ["A", "A.T", "A[::-1]"])
@pytest.mark.parametrize("call", CALLS)
def test_every_turn_gives_numpys_values(call, arrange):
    rng, layouts = np.random.default_rng(0), set()
    for _ in range(ENOUGH):
        values, count = rng.integers(-9, 9, (3, 3)) + 0.5, rng.integers(1, 3, 1)
        counts = rng.integers(1, 4, 3)
        results = []
        for module in (xp, np):
            A = eval(arrange, {"A": module.asarray(values)})
            names = {"A": A, "v": A[0], "w": A[2], "s": A[1, 1], "i": module.asarray(count)[0]}
            names["N"] = module.asarray(np.where((values > 3) & (np.eye(3) > 0), np.nan, values))
            names |= {"n": module.asarray(counts), "sp": xp.special if module is xp else special}
            results.append(eval(call, {"np": module, "xp": xp, **names}))
        ours, theirs = results
        np.testing.assert_allclose(np.asarray(ours), theirs, rtol=1e-5, atol=ROUNDING)
        if isinstance(ours, xp.Array):
            # A kernel sees the same elements as the host.
            with ext.fallback("error"):
                assert_same(ours.copy(), np.asarray(ours))
            layouts.add((ours.dtype, ours.flags.writeable, ours._layout.is_scalar))
    assert len(layouts) <= 1


def test_the_function_is_skipped_and_its_calls_are_counted():
    turns, x = [], xp.arange(4)

    def function(x):
        turns.append(x)
        return (x[1:] - x[:-1]).sum()

    quick = replaying(function, xp.Array)
    with ext.record() as ledger:
        assert [int(quick(x * n)) for n in range(20)] == [3 * n for n in range(20)]
    assert len(turns) == CALLS_BEFORE_REPLAY + 1 and ledger.host_calls == 60


def test_a_check_of_the_values_is_made_at_every_turn():
    for _ in range(ENOUGH):
        assert float(xp.average(xp.ones(2), weights=xp.ones(2))) == 1
    with pytest.raises(ZeroDivisionError):
        xp.average(xp.ones(2), weights=xp.zeros(2))


def test_several_results_are_replayed_and_share_no_memory():
    turns = []
    quick = replaying(lambda x: turns.append(x) or (x + 1, (x * 2)[1:]), xp.Array)
    for n in range(ENOUGH):
        first, second = quick(xp.full(2, n))
        first[...] = -1
        assert (first.tolist(), second.tolist()) == ([-1, -1], [2 * n])
    assert len(turns) == CALLS_BEFORE_REPLAY + 1


def test_views_share_and_copies_do_not():
    for _ in range(ENOUGH):
        x = xp.zeros(6)
        view, copy = xp.flip(x[2:]), x.copy()
        view[0], copy[0] = 1, 2
        with ext.fallback("error"):
            view[1:2] += 3
        assert x.tolist() == [0, 0, 0, 0, 3, 1]


def test_out_is_written_each_time():
    for n in range(ENOUGH):
        x, out = xp.full(3, float(n)), xp.zeros(3)
        assert xp.cumsum(x, out=out) is out and xp.clip(x, 1, 2, x) is x
        assert out.tolist() == [n, 2 * n, 3 * n] and x.tolist() == [min(max(n, 1), 2)] * 3


def test_equal_arguments_of_other_types_are_told_apart():
    x = xp.ones((2, 2))
    for _ in range(ENOUGH):
        assert [xp.full(1, one).dtype.kind for one in (1, 1.0, True)] == ["i", "f", "b"]
        assert [bool(xp.signbit(xp.full(1, zero))[0]) for zero in (0.0, -0.0)] == [False, True]
        assert x.sum(axis=1).shape == (2,) and x.sum(keepdims=1).shape == (1, 1)
    with pytest.raises(TypeError, match="axis"):
        x.sum(axis=1.0)


def test_the_device_and_the_policy_are_followed():
    for _ in range(ENOUGH):
        assert xp.ones(3).sum().device == DEVICE
    with ext.Device("cpu") as cpu:
        assert xp.ones(3).device == cpu
    with ext.fallback("error"), ext.record() as ledger:
        assert float(xp.ones(3).sum()) == 3
    assert ledger.dispatches and not ledger.host_calls
