"""The sweep leaves out no public function that computes, and its rows run."""

import ast
import inspect
import json
import warnings
from contextlib import suppress

import pytest

import xgpu as xp
import xgpu.scipy
from benchmarks import libraries
from benchmarks.sweep import __main__ as command
from benchmarks.sweep import worker
from benchmarks.sweep.rows import VARIANTS, Call, all_calls
from tools.public_names import MODULES, SCIPY_MODULES, is_ours, members
from xgpu import ext

CALLS = all_calls()
# They answer from a shape or a dtype, read or write files and text, or control the library.
NO_ARRAY_WORK = """
__array_namespace_info__ broadcast_shapes can_cast common_type einsum_path finfo iinfo iscomplexobj
isdtype isfortran isrealobj isscalar may_share_memory min_scalar_type ndenumerate ndim result_type
shape shares_memory size choose_conv_method issparse isspmatrix isspmatrix_bsr
isspmatrix_coo isspmatrix_csc isspmatrix_csr isspmatrix_dia isspmatrix_dok isspmatrix_lil
load_npz save_npz
array2string array_repr array_str format_float_positional format_float_scientific from_dlpack
frombuffer fromfile fromiter fromstring genfromtxt load loadtxt save savetxt savez savez_compressed
errstate seterr default_rng get_state seed set_state spawn
as_buffer available elementwise empty_pool evaluate fallback from_buffer get_array_module
memory_stats profile record reset_peak_memory set_memory_limit synchronize unpickle_array
unpickle_device
"""


def test_no_function_is_left_out():
    called, roots = set(), {"np": xp, "sp": xgpu.scipy, "rng": xp.random.Generator}
    for source in {call.source for call in CALLS if call.variant == "plain"}:
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
                with suppress(NameError):  # A method of an operand.
                    called.add(id(eval(ast.unparse(node.func), roots)))
    modules = {name: members(name) for name in MODULES + SCIPY_MODULES if "dask" not in name}
    modules["Generator"] = dict(inspect.getmembers(xp.random.Generator, inspect.isfunction))
    missing = [
        f"{module}.{name}"
        for module, found in modules.items()
        for name, value in found.items()
        if callable(value) and is_ours(value) and not inspect.isclass(value)
        if id(value) not in called and name not in NO_ARRAY_WORK.split() and name[0] != "_"
    ]
    assert not missing, "add a call of each to benchmarks/sweep/"


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_rows_run(variant):
    calls, failures = [call for call in CALLS if call.variant == variant], []
    with ext.Device("cpu", "f64"), warnings.catch_warnings(action="ignore"):
        (library,) = libraries.load(["xgpu"])
        for call in calls:
            try:
                call.bind(library, 8)()
            except Exception as error:
                failures.append(f"{call}: {error!r}")
    assert calls and not failures, "\n".join(failures)


@pytest.mark.parametrize(
    ("source", "waits"), [("v + w", 0), ("o += w", 0), ("v[v > 0]", 1), ("(-v).tolist()", 1)]
)
def test_a_row_runs_its_work_and_counts_its_waits(source, waits):
    run = Call(source, "float32").bind(*libraries.load(["xgpu"]), 10)
    run()
    counts = worker.counts(run)
    assert counts.pop("dispatches") > 0
    assert counts == {"waits": waits, "host_calls": 0, "fallbacks": 0}


def test_the_command_keeps_its_results_and_goes_on_from_them(tmp_path, monkeypatch, capsys):
    results = tmp_path / "sweep.jsonl"
    times = {"seconds": 1.0, "python": 1.0}
    ours = times | dict.fromkeys(["dispatches", "waits", "host_calls", "fallbacks"], 0)
    kept = {"call": "v - w", "bits": 8, "xgpu": ours, "numpy": times | {"seconds": 1e-9}}
    results.write_text(json.dumps(kept) + "\n")
    arguments = ["^v [+-] w$", "--bits", "8", "--peers", "numpy", "--jobs", "1", "--limit", "100"]
    monkeypatch.setattr("sys.argv", ["sweep", *arguments, "--json", str(results)])
    monkeypatch.setenv("XGPU_DEVICE", "cpu")
    assert command.main() == 0
    first, second = map(json.loads, results.read_text().splitlines())
    assert first == kept and second["call"] == "v + w" and second["xgpu"]["host_calls"] == 1
    printed = capsys.readouterr().out
    assert printed.index("`v - w`") < printed.index("`v + w`")
