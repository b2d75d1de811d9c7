"""`python -m xgpu`: what a bug report needs to say about this machine."""

import argparse
import os
import platform
import warnings
from importlib.metadata import version

import xgpu
from xgpu._selftest import run_checks
from xgpu.ext import DeviceError, DeviceInfo, available


def describe(info: DeviceInfo) -> str:
    features = {"f64": info.f64, "int64": info.int64, "subgroups": info.subgroups}
    listed = ", ".join(f"{name} {'yes' if has else 'no'}" for name, has in features.items())
    return (
        f"{info.name} ({info.kind}, {info.backend}, {info.driver})\n"
        f"    features: {listed}, {info.max_immediate_bytes} bytes of immediates\n"
        f"    limits: {info.max_storage_buffers} bindings of {info.max_binding_bytes >> 20} MiB, "
        f"workgroups of {info.max_workgroup_invocations} threads "
        f"and {info.max_workgroup_bytes >> 10} KiB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m xgpu", description=__doc__)
    parser.add_argument(
        "--check", action="store_true", help="test the default device for known faults of drivers"
    )
    parser.add_argument(
        "--quick",
        action="store_true",
        help="with --check, try only the basic operations of float64 that is in software",
    )
    options = parser.parse_args()
    print(
        f"xgpu {xgpu.__version__}, wgpu {version('wgpu')}, NumPy {version('numpy')}, "
        f"Python {platform.python_version()}, {platform.platform()}"
    )
    try:
        adapters = available()
        for index, info in enumerate(adapters):
            print(f"gpu:{index}  {describe(info)}")
        if not adapters:
            print("no adapters")
        with warnings.catch_warnings(record=True) as notes:
            device = xgpu.__array_namespace_info__().default_device()
    except (DeviceError, ValueError) as error:
        parser.exit(1, f"error: {error}\n")
    print(f"default device: {device!r}")
    for note in notes:
        print(note.message)
    if chosen := [f"{name}={os.environ[name]}" for name in os.environ if name.startswith("XGPU_")]:
        print("settings:", *sorted(chosen))
    if options.check:
        if not device.is_gpu:
            parser.exit(
                1, "error: the default device is the cpu, so there is no adapter to check\n"
            )
        print()
        parser.exit(0 if run_checks(device, quick=options.quick) else 1)


if __name__ == "__main__":
    main()
