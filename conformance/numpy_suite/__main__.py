"""Runs NumPy's own tests on xgpu, and fails if one fails that is not listed."""

import argparse
import os
import sys
from pathlib import Path

import numpy
import pytest

from conformance.foreign import counting_settings

FILES = {
    "lib": "function_base histograms arraysetops arraypad nanfunctions shape_base twodim_base "
    "index_tricks polynomial type_check stride_tricks ufunclike packbits",
    "_core": "numeric indexing einsum shape_base function_base item_selection indexerrors",
    "linalg": "linalg regression",
    "fft": "helper pocketfft",
}
MODULES = {
    f"{package.lstrip('_')}.{name}": f"{package}/tests/test_{name}.py"
    for package, names in FILES.items()
    for name in names.split()
}
PACKAGES = [package.lstrip("_") for package in FILES]


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m conformance.numpy_suite",
        description=__doc__,
        epilog="Other options go to pytest. XGPU_DEVICE is gpu unless it is set.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "--only",
        nargs="+",
        default=PACKAGES,
        choices=[*PACKAGES, *MODULES],
        metavar="MODULE",
        help=f"any of {', '.join([*PACKAGES, *MODULES])} (default: all)",
    )
    parser.add_argument("--workers", default="0", help="processes, or auto (default: only this)")
    parser.add_argument("--report", type=Path, help="a file to get a line of JSON for each test")
    parser.add_argument(
        "--control", action="store_true", help="redirect to NumPy itself, to test this runner"
    )
    options, for_pytest = parser.parse_known_args()

    # Workers inherit the environment, and the plugin needs the namespace as it is imported.
    os.environ["NUMPY_SUITE_NAMESPACE"] = "numpy" if options.control else "xgpu"
    os.environ.setdefault("XGPU_DEVICE", "gpu")
    # These tests call NumPy on their arrays freely, and some turn warnings into errors.
    os.environ.setdefault("XGPU_FALLBACK", "allow")
    root = Path(numpy.__file__).parent
    files = [
        str(root / path)
        for name, path in MODULES.items()
        if {name, name.partition(".")[0]} & set(options.only)
    ]
    settings = counting_settings(root, options.workers, options.report)
    settings.append("-pconformance.numpy_suite.plugin")
    return pytest.main([*settings, *for_pytest, *files])


if __name__ == "__main__":
    sys.exit(main())
