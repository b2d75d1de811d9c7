"""`python -m xgpu --check`: tries this adapter on known faults, and on each family of kernel."""

import numpy as np

from xgpu import ext
from xgpu._selftest import families, faults


def run_checks(device: ext.Device, *, quick: bool = False) -> bool:
    """Print a line for each check, and say whether all passed."""
    # A software adapter takes minutes to compile one factorisation in software float64.
    doubles = device.info.f64 or not (quick or device.info.kind == "software")
    floats = ["float32", "float64"] if device.info.f64 else ["float32"]
    checks = [(f"{t}: {name}", check) for t in floats for name, check in faults.float_checks(t)]
    checks += [] if device.info.f64 else faults.software_checks()
    checks += faults.other_checks()
    checks += families.checks(f64=doubles)
    failures = 0
    with device.with_precision("f64"), ext.fallback("error"), np.errstate(all="ignore"):
        for name, check in checks:
            # The name goes first, in case the driver crashes.
            print(f"{name:<44}", end="", flush=True)
            try:
                check()
                print("ok")
            except Exception as error:
                failures += 1
                print(f"FAILED  {type(error).__name__}: {' '.join(str(error).split())}")
    print(f"{len(checks) - failures} of {len(checks)} checks passed")
    return failures == 0
