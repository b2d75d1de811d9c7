import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import FLOATS, assert_close, assert_same, gpu, put, sample

import xgpu as xp
from xgpu import ext
from xgpu._engine.fusion.kernels import Kernel
from xgpu._runtime.adapters import compiles_slowly

SIDE = 6
VIEWS = [
    lambda ns, x: x.T,
    lambda ns, x: x[::-1],
    lambda ns, x: x[:, ::-1].T,
    lambda ns, x: x[...],
]
PARTS = [np.s_[...], np.s_[1:4], np.s_[:, ::2], np.s_[2], np.s_[::-2, 1:2]]
BINARY = [operator.add, operator.sub, operator.mul]
IN_PLACE = [operator.iadd, operator.isub]


def run_step(ns, arrays, kind, first, second, choice):
    """One step of a program over square arrays, which gives NumPy's bits in any namespace."""
    a, b = arrays[first % len(arrays)], arrays[second % len(arrays)]
    part = PARTS[choice % len(PARTS)]
    if kind == "binary":
        arrays.append(BINARY[choice % 3](a, b))
    elif kind == "scalar":
        arrays.append(BINARY[choice % 3](a, (second - 3) * 0.375))
    elif kind == "broadcast":
        arrays.append(a - b[choice % SIDE])
    elif kind == "where":
        arrays.append(ns.where(a > b, ns.astype(ns.astype(a > 0, ns.int8), a.dtype), -b))
    elif kind == "reduce":
        arrays.append(a - ns.max(b, axis=choice % 2, keepdims=True))
    elif kind == "view":
        arrays.append(VIEWS[choice % len(VIEWS)](ns, a))
    elif kind == "in place":
        IN_PLACE[choice % 2](a[part], b[part])
    elif kind == "assign":
        a[part] = b[part] * 0.5 if second % 2 else 1.25
    elif len(arrays) > 1:
        del arrays[first % len(arrays)]


KINDS = ["binary", "scalar", "broadcast", "where", "reduce", "view", "in place", "assign", "delete"]
STEPS = st.tuples(st.sampled_from(KINDS), *[st.integers(0, 11)] * 3)


def test_random_programs_agree_fused_unfused_and_in_numpy(fusion):
    @settings(max_examples=30)
    @given(st.lists(STEPS, min_size=6, max_size=16))
    def check(program):
        def results(ns):
            arrays = [ns.asarray(sample((SIDE, SIDE), "float32", seed)) for seed in range(2)]
            for step in program:
                run_step(ns, arrays, *step)
            return arrays

        expected = results(np)
        for mode in ("always", "off"):
            fusion(mode)
            # The second run goes through the plans that the first one left.
            for _ in range(2):
                for x, a in zip(results(xp), expected, strict=True):
                    assert_same(x, a)

    check()


@pytest.mark.parametrize("dtype", [*FLOATS, "complex64"])
def test_fusion_changes_no_bit(fusion, dtype):
    x, y = put(sample(5000, dtype)), put(sample(5000, dtype, 1))
    chains = [
        lambda: x * y + x,
        lambda: (x + 4e9) - 4e9,
        lambda: (x + y) - x,
        lambda: xp.exp(-x * x * 0.5) * 2 + x / 3 / y,
    ]
    bits = {}
    for mode in ("always", "off"):
        fusion(mode)
        bits[mode] = [ext.gather(chain()).tobytes() for chain in chains]
    assert bits["always"] == bits["off"]


def test_a_reduction_adds_in_the_same_order_fused_or_not(fusion):
    x, row = put(sample((301, 37), "float32"), "offset"), put(sample(37, "float32"))
    bits = {}
    for mode in ("always", "off"):
        fusion(mode)
        bits[mode] = [ext.gather(xp.sum(x * row, axis=axis)).tobytes() for axis in (0, 1, None)]
    assert bits["always"] == bits["off"]


def test_a_large_chain_is_one_dispatch_and_a_small_one_is_not(fusion):
    fusion("auto")
    for size, dispatches in ((2**20, 1), (1000, 3)):
        a = sample(size, "float32")
        x = put(a)
        with ext.record() as ledger:
            y = x * x + x * 2
            ext.evaluate(y)
        assert ledger.dispatches == dispatches
        assert_same(y, a * a + a * 2)


def test_a_fused_chain_allocates_only_its_result(fusion):
    fusion("auto")
    x = xp.ones(2**20, dtype=xp.float32)
    ext.reset_peak_memory()
    before = ext.memory_stats().in_use
    ext.evaluate(xp.exp(-x * x * 0.5) * 2 + x)
    assert ext.memory_stats().peak - before == 4 * x.size


def test_views_casts_and_a_reduction_fuse(fusion):
    fusion("always")
    a, row = sample((8, 12), "int16", small=True), sample(12, "float32", small=True)
    x, r = put(a), put(row)
    with ext.record() as ledger:
        y = (xp.astype(x, xp.float32) - r).T[1::2, ::-1]
        total = xp.sum(y * y, axis=1)
    assert ledger.dispatches == 1
    assert_same(total, np.sum((a - row).T[1::2, ::-1] ** 2, axis=1))


def test_a_write_settles_readers_and_views_share_deferred_storage(fusion):
    fusion("always")
    x = put(np.int32([1, 2, 3]))
    y = (x + 1) * 2
    tail = y[1:]
    x[0] = 100
    tail += 10
    assert_same(y, np.int32([4, 16, 18]))


def test_writes_to_a_deferred_array_stay_deferred(fusion):
    fusion("always")
    a, row = sample((8, 12), "float32"), sample(8, "float32")
    x, r = put(a), put(row)
    with ext.record() as ledger:
        y = xp.asarray(x, copy=True)
        turned = y.T
        turned -= r
        y *= y[::-1]
        y[y > 1] = 0
        x += 1
    assert ledger.dispatches < 5
    expected = (a.T - row).T * (a.T - row).T[::-1]
    assert_same(y, np.where(expected > 1, np.float32(0), expected))
    with ext.record() as ledger:
        z = x - r[:, None]
        z **= 2
        total = xp.max(z)
    assert ledger.dispatches == 1
    assert_same(total, np.max((a + 1 - row[:, None]) ** 2))


def test_errors_are_raised_at_the_call(fusion):
    fusion("always")
    x = put(np.int8([1, 2, 3])) + 1
    with pytest.raises(ValueError, match="cannot be broadcast"):
        x + x[:2]
    with pytest.raises(OverflowError, match="300"):
        x + 300


def test_a_value_used_again_and_again_is_stored(fusion):
    fusion("always")
    y = xp.exp(put(sample(9, "float32")))
    for _ in range(8):
        float(xp.sum(y * 2))
    assert y._contents.storage is not None


def test_many_inputs_are_split_within_the_bindings(fusion):
    fusion("always")
    arrays = [sample(9, "int32", seed) for seed in range(40)]
    assert_same(sum(map(put, arrays)), sum(arrays))


def test_a_loop_stops_compiling(fusion):
    fusion("always")
    a = sample(9, "int32")
    x, step = put(a), put(a)

    def advance(value, step):
        for index in range(120):
            value = value * 3 + step - index
        return value

    x = advance(x, step)
    with ext.record() as ledger:
        x = advance(x, step)
    assert ledger.compiles == 0
    assert_same(x, advance(advance(a, a), a))


def softmax(m, x, axis):
    e = m.exp(x - m.max(x, axis=axis, keepdims=True))
    return e / m.sum(e, axis=axis, keepdims=True)


def normalised(m, x, axis):
    centred = x - m.mean(x, axis=axis, keepdims=True)
    return centred / m.sqrt(m.var(x, axis=axis, keepdims=True) + 0.5)


def stencil(m, x):
    out = x * 4
    out[1:] -= x[:-1]
    out[:, :-1] -= x[:, 1:]
    out[1:-1, 1:-1] += 1
    return out


def several(m, x):
    y = x * x
    return y + 1, y - x, y > 1


def moments(m, x):
    return m.sum(x, axis=1), m.max(x, axis=1), m.argmin(x * x, axis=1)


ONE_KERNEL = {
    "several outputs": several,
    "several folds": moments,
    "softmax of rows": lambda m, x: softmax(m, x * 2, 1),
    "softmax of columns": lambda m, x: softmax(m, x * 2, 0),
    "normalised rows": lambda m, x: normalised(m, x, -1),
    "normalised columns": lambda m, x: normalised(m, x, 0),
    "variance": lambda m, x: m.std(x + 1, axis=0) * 2,
    "roll": lambda m, x: m.roll(x * 2, (3, -1), axis=(0, 1)) - x,
    "concat": lambda m, x: m.concat([x + 1, x[::-1], x[:5] * 2]) * 3,
    "stack": lambda m, x: m.stack([x, x + 1, -x], axis=-1) * 3,
    "pad": lambda m, x: m.pad(x * 2, ((1, 2), (0, 3)), constant_values=7) + 1,
    "pad by reflection": lambda m, x: m.pad(x * 2, 5, mode="reflect") + 1,
    "take": lambda m, x: m.take(x * 2, m.arange(30, 3, -2), axis=1) + 1,
    "writes to slices": stencil,
    "small broadcast operand": lambda m, x: x * m.exp(x[0] * 0.5) + x[:, :1] * 2,
    "bias and activation": lambda m, x: m.tanh(x @ x.T + x[:, 0]),
    "bias of small products": lambda m, x: (
        x[:66].reshape(3, 22, -1)[..., :7] @ x[:7, :22] + x[0, :22]
    ),
}


@pytest.mark.parametrize("shape", [(72, 68), (67, 45)])
@pytest.mark.parametrize("name", ONE_KERNEL)
def test_what_programs_are_made_of_is_one_kernel_with_the_same_bits(fusion, name, shape):
    a = sample(shape, "float32")
    x, program, outcomes = put(a), ONE_KERNEL[name], {}
    for mode in ("off", "always"):
        fusion(mode)
        with ext.record() as ledger:
            results = program(xp, x)
            results = results if isinstance(results, tuple) else (results,)
            ext.evaluate(*results)
        outcomes[mode] = [ext.gather(result).tobytes() for result in results]
    assert (ledger.dispatches, ledger.bytes_downloaded) == (1, 0)
    assert outcomes["always"] == outcomes["off"]
    expected = program(np, a)
    for result, wanted in zip(results, expected if results[1:] else [expected], strict=True):
        if result.dtype.kind == "f":
            assert_close(result, wanted, 64, 1)
        else:
            assert_same(result, wanted)


def test_a_stencil_in_place_takes_a_kernel_a_step(fusion):
    def diffused(u):
        for _ in range(20):
            u[1:-1] += u[2:] + u[:-2] - 2 * u[1:-1]
        return u

    fusion("always")
    a = sample((50, 12), "int32")
    x = put(a)
    with ext.record() as ledger:
        ext.evaluate(diffused(x))
    assert ledger.dispatches <= 20
    assert_same(x, diffused(a))


@pytest.mark.parametrize("beside", [(1, -2), (-2, 1)], ids=["mirrored", "periodic"])
def test_a_stencil_takes_in_the_writes_to_its_borders(fusion, beside):
    def relaxed(p):
        for turn in range(6):
            old = p.copy()
            p[1:-1, 1:-1] = old[2:, 1:-1] + old[:-2, 1:-1] - old[1:-1, 2:] + old[1:-1, :-2]
            p[:, 0], p[:, -1] = p[:, beside[0]], p[:, beside[1]]
            p[0, :], p[-1, :] = p[beside[0], :], turn
        return p

    fusion("always")
    a = sample((14, 9), "int32")
    x = put(a)
    with ext.record() as ledger:
        ext.evaluate(relaxed(x))
    assert ledger.dispatches <= 8
    assert_same(x, relaxed(a))


def test_a_formula_is_not_cut_while_its_temporaries_are_alive_but_a_loop_is(fusion):
    def formula(x, is_loop):
        terms = [x]
        for n in range(130):
            terms.append(terms[-1] + x if is_loop or n.bit_count() % 3 else terms[n // 2] ^ x)
            x = x if is_loop or n % 37 else -x
        return terms[-1]

    fusion("always")
    a = sample(10, "int32")
    for is_loop in False, True:
        x = put(a)
        with ext.record() as ledger:
            result = formula(x, is_loop)
        assert bool(ledger.dispatches) == is_loop
        assert_same(result, formula(a, is_loop))


@pytest.mark.parametrize(("axis", "dtype"), [(0, "float32"), (1, "float32"), (1, "int8")])
def test_a_scan_of_short_lines_computes_the_maps_around_it(fusion, axis, dtype):
    x, bits = put(sample((21, 37), dtype)), {}
    for mode in ("off", "always"):
        fusion(mode)
        with ext.record() as ledger:
            result = xp.cumsum((x * x - x[0])[1:], axis, dtype=dtype) * 3 + x[1:]
            ext.evaluate(result)
        bits[mode] = result.tobytes()
    assert ledger.dispatches == 1 or compiles_slowly(gpu().info, x.dtype)
    assert bits["always"] == bits["off"]


@pytest.mark.parametrize("axis", [0, 1])
def test_costly_values_are_kept_from_one_pass_of_a_row_to_the_next(fusion, axis):
    x, bits = put(sample((29, 70), "float32")), {}
    for mode in ("off", "always"):
        fusion(mode)
        scores = xp.where(x > -0.5, x / 3, -9)
        weights = xp.exp(scores - scores.max(axis, keepdims=True))
        del scores
        weights = weights / weights.sum(axis, keepdims=True)
        bits[mode] = weights.tobytes()
    assert bits["always"] == bits["off"]


@pytest.mark.parametrize(
    "formula",
    [
        lambda rng, x: rng.random(x.shape, xp.float32) * x[0] + x,
        lambda rng, x: rng.integers(-9, 9, x.size, xp.int8).reshape(x.shape) * x[:, :1],
        lambda rng, x: xp.where(rng.integers(0, 2, x.shape, bool), x, 1),
        lambda rng, x: rng.random((), xp.float32) * 3,
        lambda rng, x: rng.standard_gamma(2.5, x.shape, xp.float32) * 3 + x,
    ],
)
def test_a_draw_computes_the_map_after_it(fusion, formula):
    x, bits = put(sample((67, 37), "float32")), {}
    for mode in ("off", "always"):
        fusion(mode)
        with ext.record() as ledger:
            result = formula(xp.random.default_rng(0), x)
            ext.evaluate(result)
        bits[mode] = np.asarray(result).tobytes()
    assert ledger.dispatches == 1
    assert bits["always"] == bits["off"]


def test_work_in_place_takes_no_second_array(fusion):
    fusion("auto")
    x = xp.ones(2**21, dtype=xp.float32)
    ext.evaluate(x)
    ext.reset_peak_memory()
    for _ in range(3):
        x *= x + 1
        x[1:] += 1
    ext.evaluate(x)
    assert ext.memory_stats().peak == ext.memory_stats().in_use
    assert x[:2].tolist() == [42, 183]


def test_two_views_of_each_step_do_not_double_the_work(fusion, monkeypatch):
    fusion("always")
    copies, instantiate = [], Kernel.instantiate
    monkeypatch.setattr(Kernel, "instantiate", lambda *a: copies.append(1) or instantiate(*a))
    a = sample(5000, "int32")
    x = put(a)
    for k in range(1, 61):
        x, a = xp.maximum(x[k:], x[:-k]), np.maximum(a[k:], a[:-k])
    assert_same(x, a)
    assert len(copies) < 8 * 60


def test_one_result_of_a_call_is_read_while_another_could_wait(fusion):
    fusion("always")
    empty = put(np.zeros((0, 0), np.float32))
    assert xp.linalg.inv(empty).shape == xp.linalg.cholesky(empty).shape == (0, 0)
    sign, logarithm = xp.linalg.slogdet(empty)
    assert (float(logarithm), float(sign)) == (0, 1)
