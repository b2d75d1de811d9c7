import os

import hypothesis

# Both are read at first use. Naming the device makes a missing adapter an error, not a skip.
os.environ["XGPU_FALLBACK"] = "error"
os.environ.setdefault("XGPU_DEVICE", "gpu")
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
