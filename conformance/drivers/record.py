"""Runs a module or a script as `python` would, and records each kernel that xgpu compiles.

Usage: record.py RECORDS BACKEND (-m MODULE | SCRIPT) ARGUMENTS...

xgpu is that of the working directory, and takes a software adapter for hardware, so that it picks
the variants that a GPU would run. RECORDS gains a line of JSON for each kernel.
"""

import json
import logging
import os
import runpy
import sys
import time
from pathlib import Path
from typing import Any


class Translations(logging.Handler):
    """Keeps the last HLSL that wgpu logged."""

    hlsl = ""

    def emit(self, record: logging.LogRecord) -> None:
        heading, _, text = record.getMessage().partition("\n")
        if "Naga generated" in heading:
            self.hlsl = text


def record_kernels(records: Path) -> None:
    import wgpu

    from xgpu._runtime.pipelines import PipelineCache, Shader

    compile_shader, logger = PipelineCache._compile, wgpu.logger

    def recording(cache: PipelineCache, shader: Shader) -> Any:
        log, level, handlers = Translations(), logger.level, logger.handlers
        logger.handlers, logger.propagate = [log], False
        logger.setLevel(logging.DEBUG)
        start, cache.uses_threads = time.thread_time(), False
        try:
            return compile_shader(cache, shader)
        finally:
            measured = {"seconds": time.thread_time() - start, "hlsl": log.hlsl}
            measured["test"] = os.environ.get("PYTEST_CURRENT_TEST", "").removesuffix(" (call)")
            logger.handlers, logger.propagate = handlers, True
            logger.setLevel(level)
            with records.open("a", encoding="utf-8") as file:
                print(
                    json.dumps(shader._asdict() | measured | {"table": bool(shader.table)}),
                    file=file,
                )

    PipelineCache._compile = recording


def main() -> None:
    records, backend, *command = sys.argv[1:]
    sys.path[0] = os.getcwd()
    from xgpu._runtime import adapters

    adapters._KINDS["CPU"] = "integrated"
    found = [adapter.info.backend for adapter in adapters.adapters()]
    if backend not in found:
        sys.exit(f"no {backend} adapter, only {found}")
    os.environ["XGPU_DEVICE"] = f"gpu:{found.index(backend)}"
    record_kernels(Path(records))
    if command[0] == "-m":
        sys.argv = command[1:]
        runpy.run_module(command[1], run_name="__main__", alter_sys=True)
    else:
        sys.argv = command
        sys.path.insert(1, str(Path(command[0]).parent))
        runpy.run_path(command[0], run_name="__main__")


if __name__ == "__main__":
    main()
