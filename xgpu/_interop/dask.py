"""Registers xgpu arrays as Dask chunks, and gives workers their adapters.

Chunks travel as pickles, whose bytes Dask sends beside them uncopied, and are named by `tokens`.
"""

from typing import Any

import dask
import numpy as np
from dask.array import register_chunk_type
from dask.array.dispatch import empty_lookup, percentile_lookup, to_numpy_dispatch
from dask.sizeof import sizeof
from distributed import Client, Worker, WorkerPlugin
from distributed.comm import get_address_host

from xgpu._api.array import Array
from xgpu._api.creation.from_shape import empty
from xgpu._engine.devices import available, set_process_default

register_chunk_type(Array)
sizeof.register(Array, lambda x: x.nbytes)
empty_lookup.register(Array, empty)
percentile_lookup.register(Array, percentile_lookup.dispatch(np.ndarray))
to_numpy_dispatch.register(Array, np.asarray)


def adapter_for(rank: int) -> str:
    """The adapter of a machine's worker. Workers take turns among the best adapters."""
    found = [(info.kind, info.backend) for info in available()]
    # One GPU can be listed under several backends.
    peers = [index for index, adapter in enumerate(found) if adapter == found[0]]
    return f"gpu:{peers[rank % len(peers)]}" if peers else "gpu"


async def _claim_rank(worker: Worker) -> int:
    """The lowest rank that no other living worker of its machine holds.

    The scheduler keeps the claims on a rank in order of arrival, and the first one wins. A claim
    bears the worker's directory, which is new at each start, as its name and address need not be.
    """
    scheduler, own, rank = worker.scheduler, worker.local_directory, 0
    while True:
        keys = ["xgpu", get_address_host(worker.address), str(rank)]
        await scheduler.set_metadata(keys=[*keys, own], value=True)
        claims: dict[str, bool] = await scheduler.get_metadata(keys=keys)
        cluster: dict[str, Any] = await scheduler.identity(n_workers=-1)
        living = {own, *[other["local_directory"] for other in cluster["workers"].values()]}
        if next(name for name, stands in claims.items() if stands and name in living) == own:
            return rank
        await scheduler.set_metadata(keys=[*keys, own], value=False)
        rank += 1


class AdapterPerWorker(WorkerPlugin):  # type: ignore[misc]
    """Makes one adapter the default device of each worker, and registers xgpu with Dask there.

    A worker on a machine with no adapter raises `DeviceError`.
    """

    name = "xgpu"

    async def setup(self, worker: Worker) -> None:
        # A plugin that is registered again is set up again.
        if not hasattr(worker, "xgpu_rank"):
            worker.xgpu_rank = await _claim_rank(worker)
        set_process_default(adapter_for(worker.xgpu_rank))


def use_adapters(client: Client) -> None:
    """Spread the adapters of each machine over its workers, present and future.

    It also makes Dask rechunk by tasks: its peer-to-peer method needs chunks in host memory.
    """
    dask.config.set({"array.rechunk.method": "tasks"})
    client.register_plugin(AdapterPerWorker())
