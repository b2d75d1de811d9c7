"""The cache on disk."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from interpreters import run
from support import ROOT

import xgpu as xp
from xgpu._engine.device_traces import trace_of
from xgpu._engine.fusion import stored
from xgpu._runtime import disk

PROGRAM = """
import hashlib, sys
from xgpu._engine.fusion import planning
from xgpu._compiler import library

planned, rendered, fuse, render = [], [], planning.fuse, library.render
library.render = lambda *name, **constants: rendered.append(1) or render(*name, **constants)
planning.fuse = lambda *arguments: planned.append(1) or fuse(*arguments)
x = xp.asarray(np.linspace(0, 1, 1 << 20, dtype="f4").reshape(1024, 1024))
y = xp.exp(x * 0.5) + x.T
y[1:] += y[:-1] * 2
results = y, xp.sum(y * y, axis=0), x[:8, :8] @ x[8:16, :8]
print(hashlib.sha256(b"".join(np.asarray(z).tobytes() for z in results)).hexdigest())
print(bool(planned), bool(rendered), "pycparser" in sys.modules)
"""
COLD, WARM = "True True True", "False False False"


def outcome(cache, **environment):
    return run(PROGRAM, XGPU_CACHE=cache and str(cache), **environment).splitlines()


def files(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    """A cache that several processes have filled at once, and the bits that they got."""
    folder = tmp_path_factory.mktemp("cache")
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(outcome, [folder] * 2)
    assert first[0] == second[0]
    return folder, first[0]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """For the functions of `disk` in this process, with nothing computed meanwhile."""
    monkeypatch.setattr(disk, "location", lambda: str(tmp_path))
    monkeypatch.setattr(disk, "_code_digest", lambda: b"")
    return tmp_path


def test_a_later_process_neither_plans_nor_renders_nor_parses_and_has_the_same_bits(filled):
    folder, bits = filled
    assert outcome(folder) == [bits, WARM]


def test_a_corrupt_cache_is_filled_again(filled, tmp_path):
    folder, bits = filled
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    paths = sorted(files(tmp_path))
    entries = [path.read_bytes() for path in paths]
    for number, (path, entry) in enumerate(zip(paths, entries, strict=True)):
        flipped = entry[:-9] + bytes([entry[-9] ^ 1]) + entry[-8:]
        path.write_bytes([b"", entry[:-1], flipped, entries[number - 1]][number % 4])
    assert outcome(tmp_path) == [bits, COLD]
    assert outcome(tmp_path) == [bits, WARM]


def test_another_profile_of_the_adapter_does_not_get_these_kernels(filled):
    other = "native" if os.environ.get("XGPU_PROFILE") == "baseline" else "baseline"
    assert outcome(filled[0], XGPU_PROFILE=other)[1].startswith("True True")


def test_turned_off_it_writes_nothing(filled, tmp_path):
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "LOCALAPPDATA", "TMPDIR"], str(tmp_path))
    assert outcome("off", MESA_SHADER_CACHE_DISABLE="true", **places) == [filled[1], COLD]
    assert [path for path in files(tmp_path) if "xgpu" in path.name or "jinja" in path.name] == []


def test_an_edited_source_or_template_changes_every_key(tmp_path):
    for folder in ("xgpu", "wgsl"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=lambda *_: ["__pycache__"])

    def key(edit=""):
        code = f"import runpy; disk = runpy.run_path('xgpu/_runtime/disk.py'); {edit}\n"
        command = [sys.executable, "-c", code + "print(disk['key_of'](1))"]
        return subprocess.check_output(command, cwd=tmp_path, text=True).strip()

    keys = [key()]
    assert key() == keys[0] != ""
    for name in ("wgsl/prelude.wgsl", "xgpu/_compiler/binding.py"):
        # What a process has loaded may then differ from the files, so it keeps nothing.
        assert key(f"import time; time.sleep(0.05); print(file=open({name!r}, 'a'))") == ""
        keys.append(key())
    assert len(set(keys) - {""}) == 3


def test_the_oldest_entries_make_room_and_other_files_stay(cache):
    keys, rng = [f"00{number:038}" for number in range(12)], np.random.default_rng(0)
    (cache / "00").mkdir()
    (cache / "00" / "notes").write_text("the user's")
    for number, key in enumerate(keys):
        disk.store(key, rng.bytes(disk.MAX_FOLDER_BYTES // 5).hex())
        os.utime(disk._path(key), (number, number))
        assert sum(path.stat().st_size for path in files(cache)) <= disk.MAX_FOLDER_BYTES
    assert [disk.load(key) is not None for key in keys] == [False] * 8 + [True] * 4
    assert (cache / "00" / "notes").exists()


def test_a_place_that_cannot_be_written_is_only_a_miss(cache):
    key = disk.key_of("a value")
    (cache / key[:2]).write_text("a file where the folder should be")
    disk.store(key, [1])
    assert disk.load(key) is None


def test_a_value_that_shows_only_its_address_has_no_key(cache):
    assert disk.key_of(1) != disk.key_of(True) != "" == disk.key_of(object())


def test_calls_that_differ_in_anything_are_described_apart():
    x, descriptions = xp.ones((4, 4), dtype=xp.float32), []
    trace = trace_of(x.device)
    calls = [
        *(xp.sin, xp.cos, xp.sum, xp.max, xp.cumsum, xp.triu, xp.tril),
        *(lambda x: xp.sin(x.T), lambda x: xp.sin(x[1:]), lambda x: xp.sum(x, axis=0)),
        *(lambda x: x + 1, lambda x: 1 + x, lambda x: x + x, lambda x: xp.triu(x, k=1)),
        *(lambda x: x.astype("int8"), lambda x: x.astype("uint8")),
        *(lambda x: xp.var(x), lambda x: xp.var(x, correction=1), lambda x: xp.std(x)),
    ]
    for call in calls:
        xp.ext.synchronize()
        _result = call(x)
        tasks = [step.task for step in trace.last.path() if step.task]
        scalars = list(trace.variables.values())
        descriptions.append(repr((list(map(stored.description_of, tasks)), scalars)))
    assert len(set(descriptions)) == len(calls)
