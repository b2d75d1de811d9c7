"""The runners of other projects' tests, examples and programs must be able to fail."""

import json

import pytest
from support import run_python

from conformance import npbench, numpy_examples

pytestmark = pytest.mark.f64


@pytest.mark.parametrize(
    ("example", "agrees"),
    [
        ("np.arange(3)", True),
        ("np.arange(3) + (np.__name__ == 'xgpu')", False),
        ("np.zeros(2, 'f4' if np.__name__ == 'xgpu' else 'f8')", False),
        ("np.zeros(len(np.__name__))", False),
        ("np._core.multiarray.arange(3)", False),
    ],
)
def test_an_example_is_compared(example, agrees):
    assert (numpy_examples.differences(f">>> {example}") == []) == agrees


def test_an_example_of_text_is_out_of_scope():
    assert numpy_examples.differences(">>> np.array(['a'])") is None


@pytest.mark.parametrize(
    ("body", "outcome"),
    [
        ("return x * 2", npbench.AGREES),
        ("return x + 1e-6 * ours", npbench.FAILS),
        ("x += ours", npbench.FAILS),
        ("return x[: 2 + ours]", npbench.FAILS),
        ("return np._core.multiarray.arange(3)", npbench.FAILS),
        ("return (x + 1e-16 * ours - 0.75) * 1e16 + 1", npbench.CHAOTIC),
    ],
)
def test_a_program_is_compared(body, outcome, tmp_path):
    info = {
        "relative_path": "",
        "module_name": "toy",
        "func_name": "kernel",
        "parameters": {"S": {"N": 1000}},
        "init": {"func_name": "make", "input_args": ["N"], "output_args": ["x"]},
        "input_args": ["x"],
    }
    files = {
        "bench_info/toy.json": json.dumps({"benchmark": info}),
        "npbench/benchmarks/toy.py": "import numpy\ndef make(N): return numpy.full(N, 0.75)",
        "npbench/benchmarks/toy_numpy.py": (
            f"import numpy as np\nours = np.__name__ == 'xgpu'\ndef kernel(x): {body}"
        ),
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert npbench.check(tmp_path, "toy")[0] == outcome


@pytest.mark.parametrize(("fault", "code"), [("pass", 0), ("xgpu.fft.ifftshift = xgpu.flip", 1)])
def test_numpys_suite_fails_on_a_failure_that_is_not_listed(fault, code):
    program = f"""
        import sys, xgpu
        from conformance.numpy_suite.__main__ import main
        {fault}
        sys.argv[1:] = ["--only", "fft.helper", "-k", "TestFFTShift and test_inverse"]
        sys.exit(main())
    """
    finished = run_python(program, XGPU_DEVICE="cpu")
    assert finished.returncode == code, finished.stdout + finished.stderr
    assert ("FAIL fft/tests/test_helper.py" in finished.stdout) == bool(code)


@pytest.mark.parametrize(("fault", "code"), [("pass", 0), ("fft.ifftshift = xgpu.flip", 1)])
def test_scipys_suite_fails_on_a_failure_that_is_not_listed(fault, code):
    program = f"""
        import sys, xgpu
        from xgpu.scipy import fft
        from conformance.scipy_layer.__main__ import main
        {fault}
        sys.argv[1:] = ["fft.helper", "-k", "TestFFTShift and test_inverse"]
        sys.exit(main())
    """
    finished = run_python(program, XGPU_DEVICE="cpu", SCIPY_ARRAY_API="")
    assert finished.returncode == code, finished.stdout + finished.stderr
    assert ("FAIL fft/tests/test_helper.py" in finished.stdout) == bool(code)
