"""Generated WGSL gives the same words through wgpu alone, when lowered, and when interpreted."""

import numpy as np
import pytest
from shaders import INPUTS, Program
from support import DEVICE
from wgpu_alone import results

from xgpu._compiler.bytecode import interpreted
from xgpu._compiler.lowering import lower
from xgpu._compiler.user.backends import for_backend

MAIN = """
@compute @workgroup_size(1)
fn main(@builtin(workgroup_id) id: vec3u) { hidden_zero = id.z * 0x10001u; run(id.x, id.y); }
"""


@pytest.mark.parametrize("scalars", ["i32 u32 f32", "i64 u32", "u64 i32", "f64 i32"])
@pytest.mark.parametrize("seed", range(2))
def test_three_ways_to_run_agree(scalars, seed):
    """An adapter with no 64-bit types compares the last two ways only."""
    program = Program(f"{scalars} {seed}", scalars.split())
    words = np.zeros(INPUTS + program.outputs, np.uint32)
    words[:INPUTS] = np.random.default_rng(seed).integers(0, 2**32, INPUTS)
    source = for_backend(lower(program.text + MAIN, "main"), DEVICE.info)
    lowered = results(source, words)
    assert any(lowered[INPUTS:])
    short, code = interpreted(source, 1)
    assert results(for_backend(short, DEVICE.info), words, code) == lowered, program.text
    if "64" not in scalars or DEVICE.info.f64:
        alone = f"var<private> hidden_zero: u32;\n{program.text}{MAIN}"
        assert results(alone, words) == lowered, program.text
