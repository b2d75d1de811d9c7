"""Runs SciPy's own tests on xgpu.scipy, and fails if one fails that is not listed."""

import argparse
import os
import sys
from pathlib import Path

import pytest

from conformance.foreign import counting_settings, installed_root
from conformance.scipy_layer.scope import FILES


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m conformance.scipy_layer",
        usage="%(prog)s [MODULE ...] [options]",
        description=__doc__,
        epilog=f"A MODULE is one of {', '.join(FILES)}, or one file, such as ndimage.filters. "
        "Other options, such as -k and --tb=short, go to pytest. XGPU_DEVICE is gpu unless set.",
        allow_abbrev=False,
    )
    parser.add_argument("-n", "--workers", default="0", help="processes (default: only this)")
    parser.add_argument("--report", type=Path, help="a file to get a line of JSON for each test")
    parser.add_argument("--timeout", default="120", help="seconds for each test (default: 120)")
    options, rest = parser.parse_known_args()
    count = next((i for i, word in enumerate(rest) if word.startswith("-")), len(rest))
    chosen, for_pytest = rest[:count] or list(FILES), rest[count:]

    root, files = installed_root("scipy") / "scipy", []
    for name in chosen:
        module, _, topic = (name, "", "") if name in FILES else name.rpartition(".")
        topics = FILES.get(module, "").split()
        if not topics or (topic and topic not in topics):
            parser.error(f"{name} is not among {', '.join(topics or FILES)}")
        for each in [topic] if topic else topics:
            files += sorted(root.glob(f"{module.replace('.', '/')}/**/tests/test_{each}.py"))

    # Workers inherit the environment.
    os.environ.setdefault("XGPU_DEVICE", "gpu")
    os.environ.setdefault("XGPU_FALLBACK", "error")
    os.environ.pop("SCIPY_ARRAY_API", None)
    settings = counting_settings(root, options.workers, options.report)
    settings += ["-pconformance.scipy_layer.plugin", f"--timeout={options.timeout}"]
    settings += ["-m", "not slow and not xslow", "--continue-on-collection-errors"]
    return pytest.main([*settings, *for_pytest, *map(str, files)])


if __name__ == "__main__":
    sys.exit(main())
