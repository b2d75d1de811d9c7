from functools import partial

import numpy as np
import pytest
from support import COMPLEXES, DEVICE, FLOATS, LAYOUTS, assert_close, assert_same, gpu, put, sample

import xgpu as xp
from xgpu import ext, linalg
from xgpu._api.pagefun.matrix_functions import NAME_OF
from xgpu._api.pagefun.stack_functions import _STACKS
from xgpu.ext import pagefun

F32 = "float32"


def last(x):
    return np.moveaxis(np.asarray(x), (0, 1), (-2, -1))


def first(x):
    return np.moveaxis(x, (-2, -1), (0, 1))


def page_by_page(function, *arrays):
    """The reference: NumPy on each page of arrays of one rank, in double precision."""
    pages = np.broadcast_shapes(*[x.shape[2:] for x in arrays])
    spread = [np.broadcast_to(x, x.shape[:2] + pages) * np.float64(1) for x in arrays]
    results = [np.atleast_2d(function(*[x[:, :, *i] for x in spread])) for i in np.ndindex(pages)]
    return np.stack(results, axis=-1).reshape(results[0].shape + pages)


def definite(n, pages, dtype=F32):
    a = sample((pages, n, n), dtype)
    return first(a @ a.conj().mT + n * np.eye(n, dtype=dtype)).copy()


@pytest.fixture(params=["gpu", "cpu"])
def device(request):
    with DEVICE if request.param == "gpu" else ext.Device("cpu", DEVICE.precision) as chosen:
        yield chosen


@pytest.mark.parametrize("func", ["mtimes", "@mtimes", "MTimes", xp.matmul, xp.linalg.matmul])
def test_the_worked_example(func, device):
    a, b = (np.arange(n, n + 12.0).reshape(2, 2, 3, order="F") for n in (1, 13))
    pages = [[[55, 63], [82, 94]], [[211, 235], [246, 274]], [[431, 471], [474, 518]]]
    product = pagefun(func, a, b)
    assert product.device == device
    assert_same(product, first(np.array(pages, float)))


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((4, 4, 100), (4, 4, 100)),
        ((3, 5, 77), (5, 2, 77)),
        ((13, 9, 33), (9, 22, 33)),
        ((1, 6, 40), (6, 1, 40)),
        ((6, 1, 40), (1, 7, 40)),
        ((4, 4, 5, 1), (4, 4, 1, 9)),
        ((4, 4, 1, 1), (4, 4, 6, 7)),
        ((20, 30, 3), (30, 24, 3)),
        ((70, 3, 17), (3, 66, 17)),
        ((1, 2000, 20), (2000, 1, 20)),
    ],
)
def test_mtimes_of_every_class_of_shape(left, right):
    a, b = sample(left, F32, 1, small=True), sample(right, F32, 2, small=True)
    assert_same(pagefun("mtimes", a, b), first(last(a) @ last(b)))


@pytest.mark.parametrize("dtype", [*FLOATS, *COMPLEXES, "int8", "int64", "bool"])
def test_mtimes_of_each_dtype(dtype):
    a, b = sample((3, 2, 37), dtype, 1, small=True), sample((2, 3, 37), dtype, 2, small=True)
    assert_same(pagefun("mtimes", a, b), first(last(a) @ last(b)))


@pytest.mark.parametrize("n", [4, 8])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_mtimes_of_each_layout(layout, n):
    a, b = sample((n, n, 50), F32, 1, small=True), sample((n, n, 50), F32, 2, small=True)
    assert_same(pagefun("mtimes", put(a, layout), put(b)), first(last(a) @ last(b)))


def test_missing_page_axes_are_added_on_the_side_away_from_the_matrix(device):
    a, b = sample((2, 3, 4), F32, 1, small=True), sample((3, 2, 4, 5), F32, 2, small=True)
    assert_same(pagefun("mtimes", a, b), first(last(a[..., None]) @ last(b)))
    a, b = sample((5, 2, 3), F32, 1, small=True), sample((4, 5, 3, 2), F32, 2, small=True)
    assert_same(pagefun("mtimes", a, b, matrix_axes="last"), a @ b)


def test_scalars_are_1x1_and_scale_and_vectors_are_rows(device):
    a, scales = sample((3, 2, 4), F32, small=True), sample((1, 1, 4), F32, 1, small=True)
    assert_same(pagefun("mtimes", scales, a), scales * a)
    assert_same(pagefun("mtimes", a, 2.0), 2 * a)
    assert_same(pagefun("mtimes", xp.asarray(2, dtype=F32), a), 2 * a)
    assert_same(pagefun("mldivide", 2, a), a / 2)
    assert_same(pagefun("mrdivide", a, 2), a / 2)
    assert_same(pagefun("mtimes", np.ones(3, F32), a), a.sum(0, keepdims=True))
    assert_same(pagefun("transpose", [1, 2, 3]), [[1], [2], [3]])
    assert_same(pagefun("plus", 1, 2), [[3]])


def test_broadcast_pages_are_not_copied_out():
    wide, column = xp.ones((64, 64), dtype=F32), xp.ones((64, 2, 2000), dtype=F32)
    for a in (wide, xp.broadcast_to(wide[..., None], (64, 64, 2000))):
        ext.reset_peak_memory()
        before = ext.memory_stats().peak
        product = pagefun("mtimes", a, column)
        assert ext.memory_stats().peak - before < 2 * product.nbytes
        assert_same(product, np.full(column.shape, 64, F32))


SQUARE = {
    "inv": (xp.linalg.inv, np.linalg.inv),
    "pinv": (xp.linalg.pinv, np.linalg.pinv),
    "det": (xp.linalg.det, np.linalg.det),
    "chol": (xp.linalg.cholesky, lambda a: np.linalg.cholesky(a, upper=True)),
    "norm": (xp.linalg.norm, lambda a: np.linalg.norm(a, 2)),
    "svdvals": (xp.linalg.svdvals, lambda a: np.linalg.svdvals(a)[:, None]),
    "trace": (xp.linalg.trace, np.trace),
}
REARRANGING = {
    "transpose": (xp.matrix_transpose, np.transpose),
    "ctranspose": (ext.conj_transpose, lambda a: a.conj().T),
    "tril": (xp.tril, np.tril),
    "triu": (xp.triu, np.triu),
    "fliplr": ("@fliplr", np.fliplr),
    "flipud": ("@flipud", np.flipud),
    "rot90": ("@rot90", np.rot90),
}


@pytest.mark.parametrize("name", SQUARE | REARRANGING)
def test_each_name_and_its_function_on_both_conventions(name, device):
    alias, reference = (SQUARE | REARRANGING)[name]
    a = definite(3, 6).reshape(3, 3, 2, 3) if name in SQUARE else sample((3, 4, 2, 3), "complex64")
    expected, dtype = page_by_page(reference, a), a.dtype
    assert_close(pagefun(name, a), expected, 32, abs(expected).max(), dtype=dtype)
    assert_close(pagefun(alias, a), expected, 32, abs(expected).max(), dtype=dtype)
    assert_close(
        pagefun(name, last(a), matrix_axes="last"),
        last(expected),
        32,
        abs(expected).max(),
        dtype=dtype,
    )


@pytest.mark.parametrize("name", [*REARRANGING, "real", "uplus"])
def test_results_do_not_share_memory_with_the_input(name, device):
    a = xp.ones((2, 2, 3), dtype=F32)
    pagefun(name, a)[...] = 5
    assert_same(a, np.ones((2, 2, 3), F32))


def test_matlabs_options(device):
    a, s = sample((3, 4, 5), F32), definite(3, 5)
    for k in (-1, 0, 2):
        assert_same(pagefun("rot90", a, k), np.rot90(a, k))
    assert_same(pagefun("tril", a, 1), first(np.tril(last(a), 1)))
    assert_same(pagefun("triu", a, -1), first(np.triu(last(a), -1)))
    assert_close(pagefun("chol", s, "lower"), page_by_page(np.linalg.cholesky, s), 16, 1, dtype=F32)
    for p in (1, np.inf, "fro"):
        assert_close(pagefun("norm", a, p), np.linalg.norm(a, p, (0, 1), keepdims=True))
    assert_close(pagefun("norm", a[:1], 1), abs(a[:1]).sum(1, keepdims=True))
    assert_close(pagefun("norm", a, "Inf"), np.linalg.norm(a, np.inf, (0, 1), keepdims=True))
    assert_same(pagefun("norm", a[:1], "inf"), abs(a[:1]).max(1, keepdims=True))
    assert_same(pagefun("norm", a[:1], "-inf"), abs(a[:1]).min(1, keepdims=True))


@pytest.mark.parametrize(
    ("name", "shape", "options", "expected"),
    [
        ("qr", (5, 3), [0], [(5, 3), (3, 3)]),
        ("svd", (5, 3), [0], [(5, 3), (3, 3), (3, 3)]),
        ("svd", (3, 5), [0], [(3, 3), (3, 5), (5, 5)]),
        ("svd", (3, 5), ["econ"], [(3, 3), (3, 3), (5, 3)]),
        ("svd", (5, 3), ["matrix"], [(5, 5), (5, 3), (3, 3)]),
        ("svd", (5, 3), ["vector"], [(5, 5), (3, 1), (3, 3)]),
        ("svd", (5, 3), ["Vector", "econ"], [(5, 3), (3, 1), (3, 3)]),
        ("eig", (3, 3), ["balance", "vector"], [(3, 3), (3, 1)]),
    ],
)
def test_options_give_matlabs_shapes(name, shape, options, expected):
    with ext.Device("cpu"):
        results = pagefun(name, sample((*shape, 2), F32), *options)
    assert [x.shape for x in results] == [(*page, 2) for page in expected]


def test_eig_gives_vectors_and_a_diagonal_or_a_column(device):
    a = sample((4, 4, 2, 3), F32)
    v, d = pagefun("eig", a)
    assert_close(pagefun("mtimes", a, v), np.asarray(pagefun("mtimes", v, d)), 64, 1)
    column = first(np.diagonal(last(d), axis1=-2, axis2=-1)[..., None])
    assert_same(d, np.eye(4, dtype=F32)[..., None, None] * column)
    assert_same(pagefun("eig", a, "vector")[1], column)
    assert_close(pagefun("eigvals", a), column, 16, 1)
    assert_close(pagefun("svd", a, "vector")[1], np.asarray(pagefun("svdvals", a)), 16, 1)


FLAGS = {"none": lambda a: a, "transpose": lambda a: a.mT, "ctranspose": lambda a: a.conj().mT}


@pytest.mark.parametrize("left", FLAGS)
@pytest.mark.parametrize("right", FLAGS)
def test_the_transposing_flags_of_mtimes(left, right, device):
    a, b = (sample(s, "complex64", s[0], small=True) for s in [(40, 2, 3), (40, 3, 4)])
    x, y = FLAGS[left](a), FLAGS[right](b)
    assert_same(pagefun("mtimes", first(x), left, first(y), right), first(a @ b))
    assert_same(pagefun(xp.matmul, x, left, y, right.upper(), matrix_axes="last"), a @ b)


def test_a_flag_belongs_to_the_array_before_it(device):
    a, b = sample((3, 3, 4), F32) + 5 * np.eye(3, dtype=F32)[..., None], sample((3, 3), F32, 1)
    expected = first(np.linalg.solve(last(a).mT, b))
    assert_close(pagefun("mldivide", a, "transpose", b), expected, 32, 1)
    assert_close(
        pagefun("mrdivide", b, a, "transpose"), first(b @ np.linalg.inv(last(a).mT)), 32, 1
    )
    with pytest.raises(ValueError, match=r"mtimes: a flag must be one of 'none', .* not 't'"):
        pagefun("mtimes", a, "T", b)
    for arguments in [("transpose", a, b), (a, "none", "transpose", b)]:
        with pytest.raises(TypeError, match="mtimes: the flag 'transpose' must follow an array"):
            pagefun("mtimes", *arguments)
    with pytest.raises(ValueError, match=r"inner .* \(3, 2\) and \(2, 3\) with 'transpose'"):
        pagefun("mtimes", b[:, :2], b[:2], "transpose")


@pytest.mark.parametrize("shape", [(3, 3), (5, 3), (3, 5)])
def test_division_solves_or_finds_least_squares(shape, device):
    a = sample((*shape, 4, 1), F32) + 5 * np.eye(*shape, dtype=F32)[..., None, None]
    b = sample((shape[0], 2, 1, 3), F32, 1)
    expected = page_by_page(lambda a, b: np.linalg.lstsq(a, b)[0], a, b)
    assert_close(pagefun("mldivide", a, b), expected, 32, 1, dtype=F32)
    assert_close(pagefun(xp.linalg.solve, a, b), expected, 32, 1, dtype=F32)
    transposed = pagefun("mrdivide", b.swapaxes(0, 1), a.swapaxes(0, 1))
    assert_close(transposed, expected.swapaxes(0, 1), 32, 1, dtype=F32)


@pytest.mark.parametrize(("options", "k"), [((), 5), (("econ",), 3)])
def test_qr_and_svd_give_matlabs_factors(options, k, device):
    a = sample((5, 3, 4), "complex64")
    q, r = pagefun("qr", a, *options)
    assert (q.shape, r.shape) == ((5, k, 4), (k, 3, 4))
    assert_same(r, first(np.triu(last(r))))
    assert_close(pagefun("mtimes", q, r), a, 32, 1)

    u, s, v = pagefun(xp.linalg.svd, a, *options)
    assert (u.shape, v.shape) == ((5, k, 4), (3, 3, 4))
    assert_close(s, first(np.eye(k, 3) * np.linalg.svdvals(last(a))[:, None]), 32, dtype=F32)
    assert_close(pagefun("mtimes", pagefun("mtimes", u, s), pagefun("ctranspose", v)), a, 64, 1)


@pytest.mark.parametrize(
    "name", [*SQUARE, *REARRANGING, "qr", "svd", "eig", "mtimes", "mldivide", "plus"]
)
def test_dispatches_do_not_grow_with_the_pages(name):
    def dispatches(pages):
        operands = [xp.asarray(definite(3, pages))] * (1 + (name in ("mtimes", "mldivide", "plus")))
        with ext.record() as ledger:
            result = pagefun(name, *operands)
            ext.evaluate(*(result if isinstance(result, tuple) else [result]))
        assert ledger.bytes_downloaded <= 4
        return ledger.dispatches

    assert 0 < dispatches(2006) <= dispatches(6)


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("plus", np.add),
        ("minus", np.subtract),
        ("times", np.multiply),
        ("rdivide", np.divide),
        ("ldivide", lambda a, b: b / a),
        ("le", np.less_equal),
        ("xor", np.logical_xor),
        (xp.maximum, np.maximum),
        (xp.special.xlogy, lambda a, b: a * np.log(b)),
    ],
)
def test_elementwise_functions_expand_every_axis(name, reference):
    a, b = sample((3, 1, 4), F32), abs(sample((1, 2, 4, 2), F32, 1))
    with ext.record() as ledger:
        result = pagefun(name, a, b)
    assert ledger.dispatches <= 1
    expected = reference(a[..., None], b)
    (assert_same if expected.dtype == bool else assert_close)(result, expected)


@pytest.mark.parametrize("function", ["plus", xp.add])
def test_a_third_array_is_not_taken_for_out(function):
    with pytest.raises(TypeError, match="takes 2 arguments, not 3"):
        pagefun(function, *[xp.ones((2, 2), F32)] * 3)


def test_elementwise_names_have_matlabs_meaning(device):
    def check(name, *rows):
        *inputs, expected = (np.array([row], F32) for row in rows)
        assert_same(pagefun(name, *inputs), expected)

    check("round", [0.5, -2.5, 0.49999997, np.inf], [1, -3, 0, np.inf])
    check("fix", [1.7, -1.7], [1, -1])
    check("max", [1, np.nan, 3, np.nan], [2, 5, np.nan, np.nan], [2, 5, 3, np.nan])
    check("min", [1, np.nan, 3], [2, 5, np.nan], [1, 5, 3])
    check("mod", [-7, 7, 7], [3, -3, 0], [2, -2, 7])
    check("rem", [-7, 7, 7], [3, -3, 0], [-1, 1, np.nan])
    z = np.array([[-2.5 + 0.5j, 1j]], "complex64")
    assert_same(pagefun("round", z), np.array([[-3 + 1j, 1j]], "complex64"))
    assert_same(pagefun("max", z, 2), np.array([[-2.5 + 0.5j, 2]], "complex64"))
    assert_same(pagefun("imag", z), z.imag)
    assert_close(pagefun("angle", z), np.angle(z))
    assert_same(pagefun(xp.round, np.array([[0.5]], F32)), np.zeros((1, 1), F32))


@pytest.mark.parametrize(
    "function",
    [*_STACKS, partial(linalg.svd, full_matrices=False), partial(xp.sum, keepdims=True)],
    ids=lambda function: getattr(function, "__name__", "partial"),
)
def test_a_function_of_stacks_gives_what_the_loop_would(function, monkeypatch):
    if getattr(function, "__name__", "") == "matrix_power":
        function = partial(function, n=-2)
    elif function in NAME_OF:
        function = partial(function)
    arrays = [definite(3, 2)[..., None], sample((3, 3, 1, 4), F32)][: _STACKS.get(function, 1)]
    with ext.Device("cpu"):
        expected = pagefun(lambda *pages: function(*pages), *arrays)
        monkeypatch.delattr("xgpu._api.pagefun.dispatch._page_by_page")
        got = pagefun(function, *arrays)
    assert type(got) is type(expected)
    for x, y in zip(got, expected, strict=True) if type(got) is tuple else [(got, expected)]:
        assert x.dtype == y.dtype
        np.testing.assert_allclose(np.asarray(x), np.asarray(y), 1e-5, 1e-5, strict=True)


def test_a_function_of_stacks_takes_options_and_gives_new_arrays():
    a = definite(3, 500)
    x = put(np.where(np.tri(3, k=-1, dtype=bool)[..., None], 0, a))
    with ext.record() as ledger:
        values, vectors = pagefun(linalg.eigh, x, "U")
        ext.evaluate(values, vectors)
    assert ledger.dispatches < 5 and vectors.shape == a.shape
    assert_close(values, first(np.linalg.eigvalsh(last(a))[:, None]), 32)
    pagefun(linalg.diagonal, x)[...] = 0
    assert_same(x[0, 0], a[0, 0])
    assert_same(pagefun(partial(xp.sort, axis=0), a[..., :2]), np.sort(a[..., :2], axis=0))


def check_sparing(func, good, *others):
    """Two pages fail. The rest are as if they had not, and nothing is read back."""
    bad = good.copy()
    bad[:, :, [1, -1]] = np.nan if func in ("eig", "eigvals") else 0
    arrays = [xp.asarray(x) for x in (bad, *others)]
    with ext.record() as ledger:
        got = pagefun(func, *arrays, on_error="nan")
    assert ledger.bytes_downloaded == 0
    expected = pagefun(func, good, *others)
    for x, y in zip(got, expected, strict=True) if func == "eig" else [(got, expected)]:
        y = np.array(y)
        y[:, :, [1, -1]] = np.nan
        assert_same(x, y)
    with pytest.raises(np.linalg.LinAlgError):
        pagefun(func, *arrays)


@pytest.mark.parametrize("name", ["inv", "chol", "mldivide"])
@pytest.mark.parametrize(("n", "dtype"), [(3, F32), (2, "complex64"), (12, F32), (70, F32)])
def test_on_error_nan_spares_the_other_pages(name, n, dtype, device):
    check_sparing(name, definite(n, 5, dtype), *[sample((n, 2, 5), dtype)][: name == "mldivide"])


@pytest.mark.parametrize("func", ["eig", "eigvals", lambda a: 2 * linalg.inv(a)])
def test_on_error_nan_in_eig_and_within_a_callable(func, device):
    check_sparing(func, definite(3, 5))


@pytest.mark.parametrize("n", [3, 12])
def test_a_failed_page_spoils_each_result_that_it_is_spread_over(n, device):
    check_sparing("mldivide", definite(n, 4)[..., None], sample((n, 2, 1, 3), F32))
    singular, b = np.zeros((n, n), F32), sample((2, n, 50), F32)
    assert_same(pagefun("mrdivide", b, singular, on_error="nan"), b * np.nan)
    assert_same(pagefun("inv", singular, on_error="nan"), singular * np.nan)
    assert pagefun("inv", np.ones((n, n, 0), F32), on_error="nan").shape == (n, n, 0)


def test_on_error_nan_over_pages_that_go_in_runs(monkeypatch):
    monkeypatch.setattr(gpu().pool, "segment_bytes", 1024)
    check_sparing("inv", definite(4, 40))


def test_any_other_callable_runs_page_by_page_on_the_device():
    a, b = sample((2, 3, 2, 1), F32, small=True), sample((3, 2, 1, 3), F32, 1, small=True)
    x, y = put(a), put(b)
    with ext.record() as ledger:
        product, total = pagefun(lambda p, q: (p @ q, xp.sum(p)), x, y)
    assert ledger.bytes_downloaded == ledger.bytes_uploaded == 0
    assert_same(product, first(last(a) @ last(b)))
    assert_same(total, np.broadcast_to(a.sum((0, 1), keepdims=True), (1, 1, 2, 3)))
    assert_same(pagefun(lambda p: p[0], last(a), matrix_axes="last"), last(a[:1]))
    assert_same(pagefun(lambda p: p.T, a[:, :, 0, 0]), a[:, :, 0, 0].T)


@pytest.mark.parametrize(
    ("func", "shapes", "expected"),
    [
        ("mtimes", [(2, 2, 0), (2, 2, 0)], np.zeros((2, 2, 0))),
        ("mtimes", [(2, 2, 0), (2, 2)], np.zeros((2, 2, 0))),
        ("mtimes", [(2, 0, 40), (0, 3, 40)], np.zeros((2, 3, 40))),
        ("mtimes", [(0, 2, 40), (2, 3, 40)], np.zeros((0, 3, 40))),
        ("mtimes", [(1, 1, 3), (0, 2)], np.zeros((0, 2, 3))),
        ("mldivide", [(0, 3, 2), (0, 2)], np.zeros((3, 2, 2))),
        ("mldivide", [(2, 2, 0), (2, 1)], np.zeros((2, 1, 0))),
        ("mrdivide", [(2, 0, 3), (0, 0)], np.zeros((2, 0, 3))),
        ("det", [(0, 0, 3)], np.ones((1, 1, 3))),
        ("det", [(2, 2, 0)], np.ones((1, 1, 0))),
        ("trace", [(0, 0, 3)], np.zeros((1, 1, 3))),
        ("norm", [(0, 2, 3)], np.zeros((1, 1, 3))),
        ("norm", [(2, 2, 0)], np.zeros((1, 1, 0))),
        ("inv", [(0, 0, 3)], np.zeros((0, 0, 3))),
        ("chol", [(2, 2, 0)], np.zeros((2, 2, 0))),
        ("pinv", [(0, 2, 3)], np.zeros((2, 0, 3))),
        ("rot90", [(0, 2, 3)], np.zeros((2, 0, 3))),
        ("plus", [(2, 1, 0), (1, 3)], np.zeros((2, 3, 0))),
        (lambda a: xp.concat([a, a]), [(2, 3, 0, 4)], np.zeros((4, 3, 0, 4))),
    ],
)
def test_empties_have_matlabs_shapes(func, shapes, expected, device):
    assert_same(pagefun(func, *[np.ones(shape, F32) for shape in shapes]), expected.astype(F32))


@pytest.mark.parametrize(("m", "n", "pages"), [(3, 2, 0), (3, 0, 2), (0, 2, 2)])
def test_empty_factorisations(m, n, pages, device):
    a = np.ones((m, n, pages), F32)
    assert [x.shape for x in pagefun("qr", a)] == [(m, m, pages), a.shape]
    assert [x.shape for x in pagefun("svd", a)] == [(m, m, pages), a.shape, (n, n, pages)]


@pytest.mark.parametrize(
    ("func", "shapes", "error", "message"),
    [
        ("mtimes", [(2, 2, 0), (2, 2, 3)], ValueError, "extents 0 and 3 differ along axis 2"),
        ("mtimes", [(2, 2, 1, 4), (2, 2, 3, 5)], ValueError, "4 and 5 differ along axis 3"),
        ("plus", [(2, 3), (4, 3, 2)], ValueError, "2 and 4 differ along axis 0"),
        ("mtimes", [(2, 3, 4), (2, 5, 4)], ValueError, r"inner.*\(2, 3, 4\) and \(2, 5, 4\)"),
        ("mldivide", [(2, 2), (3, 1)], ValueError, r"mldivide.*rows.*\(2, 2\) and \(3, 1\)"),
        ("mrdivide", [(1, 3), (2, 2)], ValueError, r"mrdivide.*columns.*\(1, 3\) and \(2, 2\)"),
        ("trace", [(2, 3, 3)], ValueError, r"trace.*square.*\(2, 3, 3\)"),
        ("expm", [(2, 2)], ValueError, "unknown function 'expm'.*mtimes, mldivide.*plus"),
        (3, [(2, 2)], TypeError, "a name or a callable, not int"),
        ("mtimes", [(2, 2)], TypeError, "mtimes takes 2 arguments, not 1"),
        ("sin", [(2, 2)] * 2, TypeError, "sin takes 1 argument, not 2"),
        ("qr", [(2, 2)] * 2, TypeError, "qr.*option"),
        (print, [], TypeError, "no arrays"),
        (lambda a: None, [(2, 2)], TypeError, "gave None"),
        (lambda a: a[None], [(2, 2)], ValueError, r"gave shape \(1, 2, 2\)"),
    ],
)
def test_errors(func, shapes, error, message):
    with pytest.raises(error, match=f"pagefun: .*{message}"):
        pagefun(func, *[np.ones(shape, F32) for shape in shapes])


def test_errors_that_name_a_page_or_an_option():
    a = definite(3, 6).reshape(3, 3, 2, 3)
    a[:, :, 1, 2] = 0
    for name in ("inv", "chol"):
        with pytest.raises(np.linalg.LinAlgError, match=r"index \(1, 2\)"):
            pagefun(name, a)
    with pytest.raises(ValueError, match=r"page at index \(1, 2\)"):
        pagefun(lambda page: page[: 1 + int(page[0, 0] > 0)], a)
    with pytest.raises(ValueError, match="matrix_axes must be one of"):
        pagefun("inv", a, matrix_axes="middle")
    with pytest.raises(ValueError, match=r"qr: .* not 'thin'"):
        pagefun("qr", a, "thin")
    with pytest.raises(ValueError, match=r"svd: the options .* exclude each other"):
        pagefun("svd", a, "vector", "matrix")
    with pytest.raises(ValueError, match=r"on_error must be one of 'raise', 'nan'"):
        pagefun("inv", a, on_error="ignore")
    with pytest.raises(ValueError, match="3 and 2 differ along axis -3"):
        pagefun("mtimes", np.ones((3, 2, 2)), np.ones((2, 2, 2)), matrix_axes="last")
