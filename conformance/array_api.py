"""Runs the official array-api-tests suite against xgpu, by default with no work on the host."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
HOW_TO_GET_IT = """\
The suite is not on PyPI. Check it out, with the standard inside it:

    git clone https://github.com/data-apis/array-api-tests
    git -C array-api-tests checkout 55fcc60
    git clone https://github.com/data-apis/array-api array-api-tests/array-api
    git -C array-api-tests/array-api checkout 5f847a3

and install what it needs: pip install ".[conformance]"
"""


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m conformance.array_api",
        description=__doc__,
        epilog="Other options go to pytest.",
        allow_abbrev=False,
    )
    parser.add_argument("checkout", type=Path, nargs="?", help="of data-apis/array-api-tests")
    parser.add_argument("--examples", type=int, default=100, help="per test (default: 100)")
    options, for_pytest = parser.parse_known_args()
    checkout = options.checkout
    if checkout is None or not all(
        (checkout / part).is_dir() for part in ("array_api_tests", "array-api/src")
    ):
        wanted = "a checkout of array-api-tests with array-api in it"
        parser.exit(2, f"error: expected {wanted}, not {checkout}.\n{HOW_TO_GET_IT}")

    search_path = [str(HERE.parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = {
        "XGPU_DEVICE": "gpu",
        "XGPU_FALLBACK": "error",
        **os.environ,
        "ARRAY_API_TESTS_MODULE": "xgpu",
        "PYTHONPATH": os.pathsep.join(search_path),
    }
    command = [
        *(sys.executable, "-m", "pytest", "-q", "-p", "conformance.array_api_plugin"),
        *("-o", "testpaths=array_api_tests", f"--rootdir={checkout.resolve()}"),
        f"--max-examples={options.examples}",
        # A first call compiles a shader, which no deadline should count.
        *("--disable-deadline", "--derandomize", "--disable-warnings"),
        f"--xfails-file={HERE / 'array_api_xfails.txt'}",
    ]
    return subprocess.call([*command, *for_pytest], cwd=checkout, env=environment)


if __name__ == "__main__":
    sys.exit(main())
