"""Generated WGSL gives the same words through wgpu alone, when lowered, and when interpreted."""

import numpy as np
import pytest
from shaders import INPUTS, Program
from support import DEVICE

from xgpu._compiler.bytecode import interpreted
from xgpu._compiler.lowering import lower
from xgpu._runtime.adapters import adapter_at

MAIN = """
@compute @workgroup_size(1)
fn main(@builtin(workgroup_id) id: vec3u) { hidden_zero = id.z * 0x10001u; run(id.x, id.y); }
"""


@pytest.fixture(scope="module")
def device():
    adapter = adapter_at(DEVICE._index)
    return adapter.handle.request_device_sync(required_features=sorted(adapter.features))


def results(device, source, *arrays):
    compute = {"module": device.create_shader_module(code=source), "entry_point": "main"}
    pipeline = device.create_compute_pipeline(layout="auto", compute=compute)
    buffers = [device.create_buffer_with_data(data=x, usage="STORAGE|COPY_SRC") for x in arrays]
    entries = [{"binding": n, "resource": {"buffer": x}} for n, x in enumerate(buffers)]
    group = device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries)
    encoder = device.create_command_encoder()
    computing = encoder.begin_compute_pass()
    computing.set_pipeline(pipeline)
    computing.set_bind_group(0, group)
    computing.dispatch_workgroups(1)
    computing.end()
    device.queue.submit([encoder.finish()])
    return np.frombuffer(device.queue.read_buffer(buffers[0]), np.uint32).tolist()


@pytest.mark.parametrize("scalars", ["i32 u32 f32", "i64 u32", "u64 i32", "f64 i32"])
@pytest.mark.parametrize("seed", range(3))
def test_three_ways_to_run_agree(device, scalars, seed):
    """An adapter with no 64-bit types compares the last two ways only."""
    program = Program(f"{scalars} {seed}", scalars.split())
    words = np.zeros(INPUTS + program.outputs, np.uint32)
    words[:INPUTS] = np.random.default_rng(seed).integers(0, 2**32, INPUTS)
    source = lower(program.text + MAIN, "main")
    lowered = results(device, source, words)
    assert any(lowered[INPUTS:])
    short, code = interpreted(source, 1)
    assert results(device, short, words, code) == lowered, program.text
    if "64" not in scalars or DEVICE.info.f64:
        alone = f"var<private> hidden_zero: u32;\n{program.text}{MAIN}"
        assert results(device, alone, words) == lowered, program.text
