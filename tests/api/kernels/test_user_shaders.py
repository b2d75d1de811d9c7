"""`ext.Kernel`: a user's whole compute shader."""

import pickle

import numpy as np
import pytest
from size_cases import bindings
from support import DEVICE, LAYOUTS, assert_same, gpu, put, sample

import xgpu as xp
from xgpu import ext
from xgpu._runtime import pace

AXPY = """
@group(0) @binding(2) var<storage, read_write> y: array<%(T)s>;
@group(0) @binding(0) var<storage> x: array<%(T)s>;
@group(0) @binding(1) var<uniform> a: %(T)s;

@compute @workgroup_size(64)
fn axpy(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < arrayLength(&x) { y[id.x] += a * x[id.x]; }
}
"""
HISTOGRAM = """
const BINS = 1u << 4u;
@group(0) @binding(0) var<storage, read> values: array<u32>;
@group(0) @binding(1) var<storage, read_write> counts: array<atomic<u32>, BINS>;
var<workgroup> own: array<atomic<u32>, BINS>;

@compute @workgroup_size(2 * BINS)
fn main(
    @builtin(global_invocation_id) id: vec3u,
    @builtin(local_invocation_index) thread: u32,
    @builtin(num_workgroups) grid: vec3u,
) {
    for (var i = id.x; i < arrayLength(&values); i += grid.x * 2 * BINS) {
        atomicAdd(&own[values[i] % BINS], 1u);
    }
    workgroupBarrier();
    if thread < BINS { atomicAdd(&counts[thread], atomicLoad(&own[thread])); }
}
"""
PLACES = """
struct Ids {
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_id) own: vec3u,
}
const shape = vec3u(4, 3, 2);
@group(0) @binding(0) var<storage, read_write> out: array<vec4u>;

@compute @workgroup_size(shape.x, shape.y, shape.z)
fn main(
    ids: Ids,
    @builtin(global_invocation_id) id: vec3u,
    @builtin(num_workgroups) grid: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    let all = grid * shape;
    out[(id.z * all.y + id.y) * all.x + id.x] += vec4(ids.group * shape + ids.own, thread);
}
"""


def axpy(kind="f32"):
    return ext.Kernel(AXPY % {"T": kind})


def small(shape, dtype="float32", seed=0):
    return sample(shape, dtype, seed, small=True)


def one_thread(declarations, body):
    return ext.Kernel(f"{declarations}\n@compute @workgroup_size(1) fn main() {{ {body} }}")


def storage(*kinds):
    """Variables named a, b and so on."""
    return "\n".join(
        f"@group(0) @binding({n}) var<storage, read_write> {'abc'[n]}: {kind};"
        for n, kind in enumerate(kinds)
    )


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_view_is_seen_in_c_order_and_written_back(layout):
    x, y = small((9, 11)), small((9, 11), seed=1)
    target = put(y, layout)
    assert axpy()(put(x, layout), target, workgroups=2, a=2) is None
    assert_same(target, y + 2 * x)


def test_whole_arrays_are_bound_with_no_copy_and_scalars_compile_nothing():
    kernel, x, y = axpy(), put(small((100,))), put(np.zeros(100, "f4"))
    kernel(x, y, workgroups=2, a=1)
    with ext.record() as ledger:
        kernel(x[:70], y[:70], workgroups=(3,), a=np.float64(0.5))
    assert (ledger.dispatches, ledger.compiles, ledger.bytes_uploaded) == (1, 0, 0)
    assert_same(y, small((100,)) * np.where(np.arange(100) < 70, 1.5, 1).astype("f4"))


@pytest.mark.parametrize("mode", ["auto", "always"])
def test_it_is_ordered_with_recorded_work(fusion, mode):
    fusion(mode)
    kernel, values = axpy(), small((40,))
    x, y = put(values), xp.zeros(40, dtype="f4")
    expected_x, expected_y = values.copy(), np.zeros(40, "f4")
    # Enough turns for the loop to be fused and replayed.
    for turn in range(150 if mode == "auto" else 3):
        before, expected_before = y + 1, expected_y + 1
        kernel(x * 2, y, workgroups=1, a=turn % 3)
        expected_y += turn % 3 * expected_x * 2
        x[1:] = -x[1:]
        expected_x[1:] *= -1
    assert_same(before, expected_before)
    assert_same(y - 1, expected_y - 1)


@pytest.mark.parametrize("seed", range(2))
def test_random_programs_with_two_written_arrays(fusion, seed):
    fusion("always")
    kernel = one_thread(
        storage("array<i32>", "array<i32>") + "@group(1) @binding(0) var<storage> c: array<i32>;",
        "for (var i = 0; i < 8; i++) { let t = a[i]; a[i] = b[i] - c[7 - i]; b[i] = t + 1; }",
    )
    split = ext.elementwise("""
        struct Two { a: i32, b: i32 }
        fn split(x: i32, y: i32) -> Two { return Two(x + y, x ^ y); }""")

    def kernel_on_host(a, b, c, workgroups):
        a[...], b[...] = b - c[::-1], a + 1

    def run(put, kernel, split):
        rng = np.random.default_rng(seed)
        arrays = [put(small((16,), "int32", n)) for n in range(3)]
        keys = [slice(8), slice(8, None), slice(None, None, 2), slice(12, 4, -1)]
        for _ in range(25):
            (i, j), k = rng.permutation(3)[:2], rng.integers(3)
            a, b, c = [arrays[n][keys[rng.integers(4)]] for n in (i, j, k)]
            match rng.integers(4):
                case 0:
                    a[...] = split(b, c)[1]
                case 1:
                    arrays[i], arrays[j] = split(arrays[k] * 3, arrays[j][::-1])
                case _:
                    kernel(a, b, c, workgroups=1)
        return arrays

    expected = run(np.copy, kernel_on_host, lambda x, y: (x + y, x ^ y))
    for x, values in zip(run(put, kernel, split), expected, strict=True):
        assert_same(x, values)


def test_a_write_forgets_what_was_known_of_the_values():
    indices, table = xp.astype(xp.argsort(xp.arange(3)), "i4"), xp.arange(3)
    one_thread(storage("array<i32>"), "a[0] = 7;")(indices, workgroups=1)
    with pytest.raises(IndexError):
        table[indices].tolist()


def test_access_out_of_range_touches_nothing_else():
    kernel = one_thread(
        storage("array<f32>", "array<f32>"),
        "b[0] = f32(arrayLength(&a)); for (var i = 3u; i < 99u; i++) { b[1] = max(b[1], a[i]); }"
        "for (var i = 0u; i < 99u; i++) { a[i] = -1.0; a[i << 24u] = -1.0; }",
    )
    whole, seen = xp.arange(20, dtype="f4"), xp.zeros(2, dtype="f4")
    kernel(whole[:3], seen, workgroups=1)
    assert whole.tolist() == [-1, -1, -1, *range(3, 20)]
    assert float(seen[0]) == 3 and float(seen[1]) <= 2


def test_workgroup_memory_and_atomics():
    values, counts = sample((5000,), "uint32"), xp.zeros(16, dtype="u4")
    for _ in range(2):
        ext.Kernel(HISTOGRAM)(put(values), counts, workgroups=9)
    assert_same(counts, 2 * np.bincount(values % 16).astype("u4"))


def test_workgroup_memory_starts_as_zeros():
    kernel = ext.Kernel(f"""
        {storage("array<f32>")}
        struct Cell {{ hits: atomic<i32>, pairs: array<vec2f, 3> }}
        var<workgroup> cells: array<array<Cell, 5>, 2>;
        var<workgroup> lone: f32;
        @compute @workgroup_size(10)
        fn main(@builtin(global_invocation_id) id: vec3u) {{
            let cell = &cells[id.x / 5 % 2][id.x % 5];
            a[id.x] = lone + f32(atomicAdd(&(*cell).hits, 9)) + (*cell).pairs[2].y + 1.0;
            workgroupBarrier();
            (*cell).pairs[2].y = 5.0;
            lone = 3.0;
        }}""")
    out = xp.empty(3000, dtype="f4")
    kernel(out, workgroups=300)
    assert_same(out, np.ones(3000, "f4"))


def test_barriers_in_a_loop_over_tiles():
    matmul = ext.Kernel("""
        struct Sizes { n: u32, _padding: vec3u }
        override TILE: u32 = 4;
        @group(0) @binding(0) var<storage> a: array<f32>;
        @group(0) @binding(1) var<storage> b: array<f32>;
        @group(0) @binding(2) var<storage, read_write> c: array<f32>;
        @group(1) @binding(0) var<uniform> sizes: Sizes;
        var<workgroup> tiles: array<array<vec2f, TILE + 1>, TILE>;
        @compute @workgroup_size(TILE, TILE)
        fn main(@builtin(global_invocation_id) g: vec3u, @builtin(local_invocation_id) l: vec3u) {
            let n = sizes.n;
            var total = 0.0;
            for (var k = 0u; k < n; k += TILE) {
                tiles[l.y][l.x] = vec2(a[g.y * n + k + l.x], b[(k + l.y) * n + g.x]);
                workgroupBarrier();
                for (var j = 0u; j < TILE; j++) { total += tiles[l.y][j].x * tiles[j][l.x].y; }
                workgroupBarrier();
            }
            c[g.y * n + g.x] = total;
        }""")
    a, b = small((24, 24)), small((24, 24), seed=1)
    for options in [{"workgroups": (6, 6)}, {"workgroups": (3, 3), "TILE": 8}]:
        c = xp.zeros((24, 24), dtype="f4")
        matmul(put(a), put(b, "transposed"), c, n=24, **options)
        assert_same(c, a @ b)


@pytest.mark.parametrize("is_cut", [False, True])
@pytest.mark.parametrize("grid", [(5,), (3, 7), (5, 3, 4), (1, 1, 3)])
def test_grids_of_every_rank_run_each_thread_once(monkeypatch, grid, is_cut):
    if is_cut:
        monkeypatch.setattr(pace, "SUBMISSION_SECONDS", 1e-9)
    nx, ny, nz = np.multiply((*grid, 1, 1)[:3], (4, 3, 2))
    out = xp.zeros((nz, ny, nx, 4), dtype="u4")
    ext.Kernel(PLACES)(out, workgroups=grid)
    z, y, x = np.indices((nz, ny, nx), "u4")
    assert_same(out, np.stack([x, y, z, x % 4 + y % 3 * 4 + z % 2 * 12], -1))


def test_a_grid_may_pass_webgpus_limit():
    kernel = ext.Kernel(f"""{storage("array<u32>")}
        @compute @workgroup_size(1) fn main(@builtin(workgroup_id) id: vec3u) {{ a[id.x] += id.x; }}
    """)
    out = xp.zeros(70001, dtype="u4")
    kernel(out, workgroups=70001)
    assert_same(out, np.arange(70001, dtype="u4"))


def test_scalars_of_every_shape():
    kernel = one_thread(
        f"""{storage("array<f32>")}
        struct Inner {{ k: i32, w: f32 }}
        struct Given {{ shift: vec2i, turn: mat2x2f, z: complex64, half: float16, _pad: u32 }}
        @group(0) @binding(1) var<uniform> given: Given;
        struct Outer {{ inner: Inner }}
        @group(0) @binding(2) var<uniform> outer: Outer;
        @id(4) override flip: bool;
        override gain = 1.0;""",
        """a[0] = f32(given.shift.y); a[1] = given.turn[1][0]; a[2] = given.z.y; a[3] = given.half;
        a[4] = f32(outer.inner.k) * outer.inner.w; a[5] = select(gain, -gain, flip);""",
    )
    out = xp.zeros(6, dtype="f4")
    given = {"shift": (1, -2), "turn": np.array([[1, 2], [3, 4]]), "z": 1 + 5j, "half": 0.1}
    kernel(out, workgroups=1, **given, inner=(3, 0.5), flip=True, gain=xp.asarray(2.5))
    assert out.tolist() == [-2, 3, 5, float(np.float16(0.1)), 1.5, -2.5]


@pytest.mark.parametrize(
    ("kind", "dtype"),
    [("i32", "i4"), ("uint8", "u1"), ("int16", "i2"), ("float16", "f2"), ("u64", "u8")],
)
def test_other_dtypes(kind, dtype):
    x, y = sample((70,), dtype), sample((70,), dtype, 1)
    target = put(y)
    axpy(kind)(put(x), target, workgroups=2, a=2)
    assert_same(target, y + 2 * x)


@pytest.mark.parametrize(("precision", "dtype"), [("f64", "f8"), ("f32", "f4")])
def test_float64_follows_the_devices_precision(precision, dtype):
    x, y = sample((70,), dtype), sample((70,), dtype, 1)
    with DEVICE.with_precision(precision):
        target = xp.asarray(y)
        axpy("f64")(x, target, workgroups=2, a=2.0**-30)
    expected = y.astype(float) + 2.0**-30 * x.astype(float)
    np.testing.assert_array_equal(ext.gather(target), expected.astype(dtype), strict=True)


def test_vectors_structs_and_the_library():
    kernel = one_thread(
        "struct List { count: atomic<u32>, items: array<u32> }"
        "struct Body { position: vec3f, mass: f32 }"
        + storage("array<complex64>", "List", "array<Body>"),
        """a[1] = multiply_complex64(a[1], a[0]);
        b.items[atomicAdd(&b.count, 1u)] = arrayLength(&b.items);
        c[1].mass = sqrt_float32(c[1].position.z);""",
    )
    z, items = xp.asarray([1j, 2 + 1j], dtype="c8"), xp.asarray([1, 0, 0, 0], dtype="u4")
    bodies = xp.full((2, 4), 9, dtype="f4")
    kernel(z, items, bodies, workgroups=1)
    assert z.tolist() == [1j, -1 + 2j]
    assert items.tolist() == [2, 0, 3, 0]
    assert bodies.tolist() == [[9, 9, 9, 9], [9, 9, 9, 3]]


def test_arrays_may_share_memory_unless_both_are_written():
    x = xp.arange(6, dtype="f4")
    axpy()(x, x, workgroups=1, a=1)
    axpy()(x[::-1], x, workgroups=1, a=10)
    assert x.tolist() == [100, 82, 64, 46, 28, 10]
    swap = one_thread(storage("array<f32>", "array<f32>"), "let t = a[0]; a[0] = b[0]; b[0] = t;")
    swap(x[:3], x[3:], workgroups=1)
    swap(x[1::2], x[::2], workgroups=1)
    assert x.tolist() == [82, 46, 64, 100, 28, 10]
    with pytest.raises(ValueError, match="a and b are both read_write, and their arrays overlap"):
        swap(x[:4], x[3:], workgroups=1)


def test_empty_arrays_and_grids():
    counts = xp.ones(16, dtype="u4")
    ext.Kernel(HISTOGRAM)(xp.zeros(0, dtype="u4"), counts, workgroups=4)
    ext.Kernel(HISTOGRAM)(xp.zeros(5, dtype="u4"), counts, workgroups=(3, 0))
    assert counts.tolist() == [1] * 16
    x = xp.ones(4, dtype="f4")
    axpy()(x[:0], x[:0], workgroups=1, a=1)
    assert x.tolist() == [1] * 4


def test_pickling():
    y = xp.ones(2, dtype="f4")
    pickle.loads(pickle.dumps(axpy()))(y, y, workgroups=1, a=2)
    assert y.tolist() == [3, 3]


def test_bad_calls_name_their_cause_and_change_nothing():
    kernel, x, y = axpy(), xp.ones(4, dtype="f4"), xp.zeros(4, dtype="f4")
    good = {"workgroups": 1, "a": 1}
    huge = xp.broadcast_to(x[0], (min(gpu().info.max_binding_bytes // 4 + 1, 2**31 - 1),))
    for arrays, options, error, text in [
        ((x,), good, TypeError, r"axpy: binds 2 arrays \(x, y\), but got 1"),
        ((x.astype("i4"), y), good, TypeError, "x must be an array of float32, not of int32"),
        ((x.astype("c8"), y), good, TypeError, "not of complex64"),
        ((x, np.zeros(4, "f4")), good, TypeError, "y is read_write, so it must be an xgpu array"),
        ((x, xp.broadcast_to(y[0], (4,))), good, ValueError, "y is read_write, but .* read-only"),
        ((huge, y), good, ValueError, "x is too large to bind"),
        ((x.to_device("cpu"), y), good, ValueError, "different devices"),
        ((x.to_device("cpu"), y.to_device("cpu")), good, ext.DeviceError, "cpu device"),
        ((x, y), {"a": 1}, TypeError, "workgroups"),
        ((x, y), good | {"workgroups": 1.0}, TypeError, "must be integers"),
        ((x, y), good | {"workgroups": -1}, ValueError, "none negative"),
        ((x, y), good | {"workgroups": ()}, ValueError, "1 to 3 counts"),
        ((x, y), good | {"workgroups": (1, 1, 1, 1)}, ValueError, "1 to 3 counts"),
        ((x, y), good | {"workgroups": 2**26 + 1}, ValueError, "too many"),
        ((x, y), good | {"workgroups": (2**16, 2**16)}, ValueError, "too many"),
        ((x, y), {"workgroups": 1}, TypeError, "needs a value for a"),
        ((x, y), good | {"b": 1}, TypeError, "no scalar named b; it has a"),
        ((x, y), good | {"a": "1"}, TypeError, "a must be made of numbers"),
        ((x, y), good | {"a": (1, 2)}, ValueError, "a has a length of 1, but got 2"),
    ]:
        with pytest.raises(error, match=text):
            kernel(*arrays, **options)
    integers = xp.ones(4, dtype="u4")
    for a, error in [(0.5, TypeError), (-1, OverflowError), (2**70, OverflowError)]:
        with pytest.raises(error, match="axpy: a"):
            axpy("u32")(integers, integers, workgroups=1, a=a)
    kernel(x, y, **good)
    assert y.tolist() == [1] * 4


@pytest.mark.parametrize(
    ("kind", "shape", "text"),
    [
        ("array<f32, 8>", (7,), "needs at least 8 elements, but has 7"),
        ("f32", (0,), "needs at least 1"),
        ("array<vec4f>", (2,), "needs at least 4"),
        ("array<vec4f>", (6,), "grows by 16 bytes"),
        ("array<vec3f>", (4, 3), "pad the last axis"),
    ],
)
def test_an_array_must_fit_its_binding(kind, shape, text):
    """wgpu would find a short one only in a submission, and lose the device."""
    with pytest.raises(ValueError, match=text):
        one_thread(storage(kind), "")(xp.zeros(shape, dtype="f4"), workgroups=1)


def test_parts_of_an_array_that_spans_several_buffers():
    with bindings(8, 4096):
        kernel, x = axpy(), xp.ones(5000, dtype="f4")
        with pytest.raises(ValueError, match="too large to bind"):
            kernel(x, x, workgroups=1, a=1)
        for start in range(0, 5000, 1000):
            kernel(xp.ones(1000, dtype="f4"), x[start : start + 1000], workgroups=16, a=start)
        expected = (1 + np.arange(5000) // 1000 * 1000).astype("f4")
        assert_same(x, expected)
        assert_same(ext.elementwise("fn f(x: f32) -> f32 { return 2 * x; }")(x), 2 * expected)
