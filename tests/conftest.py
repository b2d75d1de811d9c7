import os

import hypothesis
import pytest

# Both are read at first use. Naming the device makes a missing adapter an error, not a skip.
os.environ["XGPU_FALLBACK"] = "error"
os.environ.setdefault("XGPU_DEVICE", "gpu")
# No folder can be made there, so tests that patch xgpu neither read nor leave any kernel on disk.
os.environ["XGPU_CACHE"] = os.path.join(__file__, "cache")
os.environ["SCIPY_ARRAY_API"] = "1"

hypothesis.settings.register_profile(
    "xgpu",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("xgpu")


def pytest_report_header():
    import xgpu

    device = xgpu.__array_namespace_info__().default_device()
    return f"xgpu: {device!r}, {device.info.name}, {device.info.backend}, f64 {device.info.f64}"


@pytest.fixture
def monkeypatch():
    """pytest's, with no plan from before a patch used under it, nor the other way round."""
    from support import forget_plans

    forget_plans()
    with pytest.MonkeyPatch.context() as patch:
        yield patch
    forget_plans()


@pytest.fixture
def fusion(monkeypatch):
    """Sets XGPU_FUSION."""
    from support import forget_plans

    def choose(mode):
        monkeypatch.setenv("XGPU_FUSION", mode)
        forget_plans()

    return choose


@pytest.fixture(params=["kernels", "default policy", "cpu"])
def place(request):
    """Runs a test in each place where work can run."""
    from support import DEVICE

    from xgpu import ext

    device = ext.Device("cpu", DEVICE.precision) if request.param == "cpu" else DEVICE
    with device, ext.fallback("warn" if request.param == "default policy" else "error"):
        yield request.param


@pytest.fixture(autouse=True)
def _no_streak():
    """The small calls of one test must not pay for moving the arrays of the next."""
    from xgpu._engine.device_traces import open_traces
    from xgpu._engine.residence import Streak

    for trace in open_traces():
        trace.streak = Streak()
