import copy
import pickle

import joblib
import numpy as np
import pytest
import sklearn
from interpreters import HIDE_ADAPTERS, NO_ADAPTER
from sklearn.preprocessing import StandardScaler
from support import DEVICE, DTYPES, LAYOUTS, ROOT, assert_same, output_of, put, sample

import xgpu as xp
from tools import public_names
from xgpu import ext

FIXTURE = ROOT / "tests" / "data" / "format1.pickle"


@pytest.mark.parametrize("protocol", [2, 4, 5])
@pytest.mark.parametrize("dtype", DTYPES)
def test_round_trip(dtype, protocol):
    for shape in [(3, 5), (0, 2)]:
        values = sample(shape, dtype)
        loaded = pickle.loads(pickle.dumps(put(values), protocol))
        assert loaded.device is DEVICE
        assert_same(loaded, values)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_view_is_stored_as_its_values(layout):
    values = sample((3, 5), "float32")
    assert_same(pickle.loads(pickle.dumps(put(values, layout))), values)


def test_scalars_and_special_values_keep_their_bits():
    values = np.array([np.nan, -0.0, np.inf, 1e-45], np.float32)
    assert ext.gather(pickle.loads(pickle.dumps(put(values)))).tobytes() == values.tobytes()
    assert_same(pickle.loads(pickle.dumps(put(values)[2])), values[2])


def test_protocol_5_sends_the_bytes_beside_the_pickle():
    values, buffers = sample(10_000, "int32"), []
    header = pickle.dumps(put(values), 5, buffer_callback=buffers.append)
    assert len(header) < 200
    assert_same(pickle.loads(header, buffers=buffers), values)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, xp.Array.copy])
def test_copies_are_independent_and_stay_on_the_device(duplicate):
    x = put(np.arange(4, dtype=np.int32))
    with ext.record() as ledger, ext.Device("cpu"):
        twin = duplicate(x)
        x[0] = 9
    assert twin.device is DEVICE and ledger.bytes_downloaded == 0
    assert_same(twin, np.arange(4, dtype=np.int32))


@pytest.mark.parametrize("precision", ["f32", "f64"])
def test_devices_come_back_equal(precision):
    for device in xp.__array_namespace_info__().devices():
        device = device.with_precision(precision)
        assert pickle.loads(pickle.dumps(device)) is device
        with ext.Device("cpu"):
            assert copy.deepcopy(device) is device


def test_an_array_put_on_the_cpu_stays_there_and_is_writable():
    loaded = pickle.loads(pickle.dumps(xp.asarray([1.5, 2.5], device=ext.Device("cpu"))))
    loaded[0] = 0
    assert loaded.device is ext.Device("cpu") and loaded.tolist() == [0, 2.5]


def test_the_stored_pickle_of_format_1_loads():
    """The file is never regenerated: it stands for the pickles that users hold."""
    with ext.fallback("allow"):
        stored = pickle.loads(FIXTURE.read_bytes())
    wide, narrow = DEVICE.with_precision("f64"), DEVICE.with_precision("f32")
    expected = {
        "float64": (wide, "float64", [[0.1, -2.0, 1e300], [4.0, 5.5, 6.0]]),
        "narrowed": (narrow, "float32", [0.5, 1.5]),
        "complex64": (wide, "complex64", 1 - 2j),
        "bool": (wide, "bool", [True, False, True]),
        "uint64": (ext.Device("cpu"), "uint64", [2**64 - 1]),
        "from another adapter": (wide, "int8", [-128, 127]),
    }
    assert stored.pop("device") is narrow
    assert {k: (x.device, x.dtype.name, x.tolist()) for k, x in stored.items()} == expected


def test_a_later_format_is_refused():
    with pytest.raises(pickle.UnpicklingError, match="format 1, not 2"):
        ext.unpickle_array(2, "a field of the future")


def test_a_fitted_estimator_loads_on_a_machine_with_no_adapter(tmp_path):
    values = sample((40, 3), "float32")
    with sklearn.config_context(array_api_dispatch=True):
        scaler = StandardScaler().fit(xp.asarray(values, device=DEVICE.with_precision("f32")))
    scaler.device_ = scaler.mean_.device
    joblib.dump(scaler, tmp_path / "scaler.joblib")
    assert_same(joblib.load(tmp_path / "scaler.joblib").mean_, ext.gather(scaler.mean_))
    printed = output_of(
        f"""
        {HIDE_ADAPTERS}
        import joblib, sklearn, xgpu
        scaler = joblib.load({str(tmp_path / "scaler.joblib")!r}, mmap_mode="r")
        sklearn.set_config(array_api_dispatch=True)
        scaled = scaler.transform(xgpu.asarray({values.tolist()}, device=scaler.device_))
        print(repr(scaled.device), scaled.dtype, round(scaled.std(), 4))
        """,
        XGPU_DEVICE=None,
        XGPU_PRECISION=None,
        **NO_ADAPTER,
    )
    assert printed == "Device('cpu', precision='f32') float32 1.0"


def test_a_ledger_and_flags_pickle_by_public_names():
    with ext.record() as ledger:
        x = xp.asarray(np.ones((3, 2), np.float32)).T
    stored = pickle.dumps((ledger, x.flags))
    counts, flags = pickle.loads(pickle.dumps(pickle.loads(stored)))
    assert b"xgpu._" not in stored and repr(counts) == repr(ledger) and counts.bytes_uploaded
    assert flags.writeable and flags.forc


@pytest.mark.parametrize("module", public_names.MODULES)
def test_functions_and_classes_pickle_by_their_public_names(module):
    for name, value in public_names.members(module).items():
        if callable(value) and public_names.is_ours(value):
            stored = pickle.dumps(value)
            assert b"xgpu._" not in stored and pickle.loads(stored) is not None, name


@pytest.mark.parametrize(
    ("module", "name", "value"),
    [
        ("sets", "UniqueAllResult", ext.UniqueAllResult),
        ("sets", "UniqueCountsResult", ext.UniqueCountsResult),
        ("sets", "UniqueInverseResult", ext.UniqueInverseResult),
        ("making.data_types", "FloatInfo", type(xp.finfo(xp.float32))),
        ("making.data_types", "IntegerInfo", type(xp.iinfo(xp.int8))),
        ("making.inspection", "Info", type(xp.__array_namespace_info__())),
        ("array", "Array", xp.Array),
    ],
)
def test_the_private_names_in_older_pickles_still_load(module, name, value):
    assert pickle.loads(f"cxgpu._api.{module}\n{name}\n.".encode()) is value


def test_limits_and_methods_pickle_by_public_names():
    info = xp.__array_namespace_info__()
    methods = xp.Array.sum, xp.Array.take, xp.Array.searchsorted
    for value in xp.finfo(xp.float32), xp.iinfo(xp.int8), info.devices(), xp.issubdtype, *methods:
        stored = pickle.dumps(value)
        assert b"xgpu._" not in stored and pickle.loads(stored) == value
    assert b"xgpu._" not in pickle.dumps(info)
