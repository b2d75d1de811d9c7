"""Holds a folder of shaders to Metal's limits, translates them, and type-checks them with clang.

Clang knows Metal's language only as C++, so metal_stdlib declares what the kernels use of it.
"""

import json
import os
import re
import subprocess
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).parent
# Of 31 buffers, wgpu takes two. It passes four times the immediates to a call that takes 4 KB.
LIMITS = {"bindings": 29, "immediate_bytes": 1024}
_BATCH = 25
_CLANG = ["-x", "c++", "-std=c++14", "-fsyntax-only", "-w", "-nostdinc", f"-I{HERE}", "-"]
_FLOAT = re.compile(r"(?<![\w.])(\d+\.\d+(?:e[-+]?\d+)?|\d+e[-+]?\d+)(?![\w.])")


def as_cpp(source: str) -> str:
    """C++ cannot construct a vector, and its floating literals are doubles."""
    aliases = re.findall(r"typedef metal::\w+[234] (\w+);", source)
    vector = "|".join(["(?:metal::)?(?:u?int|u?long|float|bool)[234]", *aliases])
    source = re.sub(rf"(?<![\w:<])({vector})\(", r"make<\1>(", source)
    source = re.sub(rf"static_cast<({vector})>\(", r"make<\1>(", source)
    return _FLOAT.sub(r"\1f", source).replace("#include <simd/simd.h>", "")


def _faults(shader: Path, clang: Path) -> list[str]:
    with shader.open(encoding="utf-8") as lines:
        facts = json.loads(lines.readline().removeprefix("//"))
    faults = [f"{name} over {most}" for name, most in LIMITS.items() if facts[name] > most]
    if not (translated := shader.with_suffix(".metal")).exists():
        reason = shader.with_suffix(".refused").read_text(encoding="utf-8")
        return [*faults, f"naga: {reason.splitlines()[0]}"]
    source = as_cpp(translated.read_text(encoding="utf-8"))
    done = subprocess.run([clang, *_CLANG], input=source, text=True, capture_output=True)
    if done.returncode:
        faults += dict.fromkeys(re.findall(r"error: (.*)", done.stderr) or [done.stderr])
    return faults


def check(folder: Path, tools: Path) -> bool:
    """Prints each fault once, with a shader that has it."""
    naga = (tools / "node_modules/naga-wasm/dist/node.js").as_uri()

    def check_batch(batch: list[Path]) -> list[list[str]]:
        subprocess.run(["node", HERE / "translate.mjs", naga, *batch], check=True)
        return [_faults(shader, tools / "clang/bin/clang") for shader in batch]

    shaders = sorted(folder.glob("*.wgsl"))
    batches = [shaders[start : start + _BATCH] for start in range(0, len(shaders), _BATCH)]
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        found = [faults for batch in threads.map(check_batch, batches) for faults in batch]
    having = defaultdict(list)
    for shader, faults in zip(shaders, found, strict=True):
        for fault in faults:
            having[fault].append(shader.name)
    for fault, names in having.items():
        print(f"{fault}: in {len(names)}, such as {names[0]}")
    print(f"{found.count([])} of {len(shaders)} kernels are fit for Metal")
    return bool(shaders) and not having
