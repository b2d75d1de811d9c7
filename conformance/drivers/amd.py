"""Compiles recorded kernels with AMD's Vulkan driver, and runs none. Usage: amd.py KERNELS"""

import json
import os
import sys
from pathlib import Path


def main() -> None:
    sys.path[0] = os.getcwd()
    from xgpu._runtime import adapters, native
    from xgpu._runtime.errors import DeviceError

    adapter = adapters.adapters()[0]
    if "RADV" not in adapter.info.name:
        sys.exit(f"the adapter is {adapter.info.name}, and not AMD's")
    device = native.NativeDevice(adapter.handle, adapter.features, adapter.limits)
    kernels = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    refused = 0
    for kernel in kernels:
        try:
            layout = device.create_layout(kernel["writable"], bytes(32 * kernel["table"]))
            device.create_pipeline(
                kernel["source"], layout, kernel["immediate_bytes"], kernel["trusted"]
            )
        except DeviceError as error:
            refused += 1
            print(f"{kernel['name']}: {' '.join(str(error).split())[:300]}", flush=True)
    print(f"{adapter.info.name} compiled {len(kernels) - refused} of {len(kernels)} kernels")
    sys.exit(refused > 0)


if __name__ == "__main__":
    main()
