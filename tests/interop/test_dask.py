import asyncio
import os

import dask
import dask.array as da
import numpy as np
import pytest
from dask.base import tokenize
from dask.sizeof import sizeof
from distributed import Client, LocalCluster, Scheduler, Worker, wait
from distributed.protocol import deserialize, serialize
from support import DEVICE, assert_close, assert_same, put, sample

import xgpu as xp
from xgpu import ext
from xgpu._interop import dask as hooks
from xgpu.ext.dask import use_adapters

VALUES = sample((48, 4), "float32")


def chunked(values=VALUES):
    return da.from_array(put(values), chunks=(12, 4))


def test_tokens_follow_the_contents_and_download_nothing():
    x = put(VALUES)
    with ext.record() as ledger:
        assert tokenize(x) == tokenize(x[:]) != tokenize(x[::-1])
        tokens = {tokenize(x), tokenize(put(VALUES + 1))}
        # A repeated operation takes a shorter path.
        for _ in range(3):
            x += 1
            tokens.add(tokenize(x))
        x[0, 0] = 0
        tokens.add(tokenize(x))
        chunked()
    assert len(tokens) == 6 and ledger.bytes_downloaded == 0


def test_the_token_of_shared_host_memory_sees_numpys_writes():
    values = VALUES.copy()
    x = xp.asarray(values, device="cpu")
    before = tokenize(x)
    values[0, 0] += 1
    assert tokenize(x) != before


def test_a_chunk_has_its_size_and_travels_as_one_frame():
    values = sample(50_000, "float32")
    header, frames = serialize(put(values))
    assert sizeof(put(values)) == memoryview(frames[-1]).nbytes == values.nbytes
    assert_same(deserialize(header, frames), values)


def test_threads_keep_every_chunk_on_the_device():
    x = chunked()
    with ext.record() as ledger:
        result = ((x - x.mean(axis=0)) * put(VALUES[0])).compute(scheduler="threads")
    assert ledger.bytes_downloaded == 0
    assert_close(result, (VALUES - VALUES.mean(0)) * VALUES[0], eps=16, scale=1)


def test_workers_take_turns_among_the_best_adapters(monkeypatch):
    kinds = [("discrete", "Vulkan")] * 2 + [("discrete", "OpenGL"), ("software", "Vulkan")]
    found = [ext.DeviceInfo("any", backend, kind, f64=True) for kind, backend in kinds]
    monkeypatch.setattr(hooks, "available", lambda: found)
    assert [hooks.adapter_for(rank) for rank in range(3)] == ["gpu:0", "gpu:1", "gpu:0"]


def test_no_two_workers_share_an_adapter_whenever_they_join(monkeypatch):
    given = []
    found = [ext.DeviceInfo("any", "Vulkan", "discrete", f64=True)] * 4
    monkeypatch.setattr(hooks, "available", lambda: found)
    monkeypatch.setattr(hooks, "set_process_default", given.append)

    async def scenario():
        local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        async with (
            Scheduler(port=0, **local) as scheduler,
            Client(scheduler.address, asynchronous=True, set_as_default=False) as client,
        ):

            async def join(name):
                return await Worker(scheduler.address, name=name, nthreads=1, **local)

            await client.register_plugin(hooks.AdapterPerWorker())
            workers = [await join("z"), await join("y")]
            workers += await asyncio.gather(join("x"), join("w"))
            await workers.pop(1).close()
            while len(scheduler.workers) > 3:
                await asyncio.sleep(0.01)
            workers.append(await join("a"))
            await client.register_plugin(hooks.AdapterPerWorker())
            await asyncio.gather(*[worker.close() for worker in workers])

    asyncio.run(scenario())
    assert given[:2] == ["gpu:0", "gpu:1"] and sorted(given[2:4]) == ["gpu:2", "gpu:3"]
    assert given[4] == "gpu:1" and sorted(given[5:]) == sorted(given[:4])


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with (
        dask.config.set({"array.rechunk.method": None}),
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as cluster,
        Client(cluster) as connected,
    ):
        use_adapters(connected)
        yield connected


def test_each_worker_has_an_adapter_and_the_hooks(client):
    def describe():
        x = xp.empty(1000, dtype=xp.int8)
        return os.getpid(), x.device.is_gpu, sizeof(x)

    pids, *facts = zip(*client.run(describe).values(), strict=True)
    assert len({os.getpid(), *pids}) == 3 and facts == [(True, True), (1000, 1000)]


@pytest.mark.parametrize(
    "expression",
    [
        *("np.exp(x) * 2 + x", "x.sum(axis=0)", "x.std()", "x.argmax(axis=0)", "x.T @ x"),
        *("x[5:40:3, 1:]", "x[[40, 2, 13]]", "x.cumsum(axis=0)"),
    ],
)
def test_on_a_cluster(client, expression):
    got = eval(expression, {"x": chunked(), "np": np}).compute()
    expected = eval(expression, {"x": VALUES, "np": np})
    assert got.device is DEVICE and got.dtype == expected.dtype
    assert_close(got.astype("float32"), expected, eps=32, scale=4, dtype="float32")


def test_rechunk_on_a_cluster(client):
    # Above the threshold, Dask left to itself would go peer to peer.
    with dask.config.set({"array.rechunk.threshold": 1}):
        assert_same(chunked().persist().rechunk((48, 1)).compute(), VALUES)


def test_tall_svd_on_a_cluster(client):
    u, s, vt = dask.compute(*da.linalg.svd(chunked()))
    assert_close(s, np.linalg.svdvals(VALUES), eps=32)
    assert_close((u * s) @ vt, VALUES, eps=32, scale=4)


def test_a_worker_killed_mid_job(client, tmp_path):
    fuse = tmp_path / "fuse"
    fuse.touch()

    def double(chunk):
        try:
            fuse.unlink()
        except FileNotFoundError:
            return chunk * 2
        os._exit(1)

    x = (chunked() + 1).persist()
    wait(x)
    before = set(client.run(os.getpid).values())
    total = x.map_blocks(double, meta=x._meta).sum(axis=0).compute()
    assert_close(total, ((VALUES + 1) * 2).sum(0), eps=32, scale=4)
    client.wait_for_workers(2, timeout=60)
    assert len(set(client.run(os.getpid).values()) - before) == 1
    assert set(client.run(lambda: os.environ["XGPU_DEVICE"][:4]).values()) == {"gpu:"}


def test_solve_mixes_no_namespaces():
    a = da.from_array(put(3 * np.eye(4, dtype="float32") + 1), chunks=2)
    b = da.from_array(put(np.full(4, 7, "float32")), chunks=2)
    assert np.allclose(np.asarray(da.linalg.solve(a, b).compute()), 1)
