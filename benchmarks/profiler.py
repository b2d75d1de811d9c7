"""Compares the sum of a profile's rows with the time that the same program takes unprofiled."""

import argparse
import time
from collections.abc import Callable

import xgpu as xp
from xgpu import Array, ext


def products(matrix: Array, vector: Array) -> None:
    for _ in range(20):
        ext.evaluate(matrix @ matrix)


def maps(matrix: Array, vector: Array) -> None:
    y = vector
    for _ in range(200):
        ext.evaluate(y := y * 0.5 + vector)


def softmax_and_sort(matrix: Array, vector: Array) -> None:
    for _ in range(10):
        scores = xp.tanh(matrix @ matrix * 1e-3)
        weights = xp.exp(scores - xp.max(scores, axis=1, keepdims=True))
        weights /= xp.sum(weights, axis=1, keepdims=True)
        ext.evaluate(weights, xp.sort(vector))


def stencil(matrix: Array, vector: Array) -> None:
    u = matrix.copy()
    for _ in range(400):
        u[1:-1, 1:-1] = 0.25 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2])
    ext.evaluate(u)


def short_products(matrix: Array, vector: Array) -> None:
    corner = matrix[: len(matrix) // 4, : len(matrix) // 4].copy()
    for _ in range(400):
        ext.evaluate(corner @ corner)


PROGRAMS = products, maps, softmax_and_sort, stencil, short_products


def seconds(program: Callable[..., None], *arrays: Array) -> float:
    ext.synchronize()
    start = time.perf_counter()
    program(*arrays)
    ext.synchronize()
    return time.perf_counter() - start


@ext.fallback("error")
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--order", type=int, default=4096, help="of the matrix")
    order, rng = parser.parse_args().order, xp.random.default_rng(0)
    arrays = rng.random((order, order), xp.float32), rng.random(order**2 * 2, xp.float32)
    print(arrays[0].device.info.name)
    print(f"{'program':18}{'unprofiled ms':>15}{'rows ms':>10}{'ratio':>7}{'profiled ms':>13}")
    for program in PROGRAMS:
        plain = min(seconds(program, *arrays) for _ in range(5))
        with ext.profile() as profile:
            program(*arrays)
        rows, wall = profile.gpu_seconds, profile.wall_seconds
        figures = f"{1e3 * plain:15.2f}{1e3 * rows:10.2f}{rows / plain:7.2f}{1e3 * wall:13.2f}"
        print(f"{program.__name__:18}{figures}", flush=True)


if __name__ == "__main__":
    main()
