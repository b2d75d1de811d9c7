"""Runs a shader through wgpu, with nothing of xgpu's between."""

from functools import cache

import numpy as np
from support import adapter


@cache
def _device():
    return adapter().handle.request_device_sync(required_features=sorted(adapter().features))


def results(source, *arrays):
    """The words of the first array, after one workgroup of `main`."""
    device = _device()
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
