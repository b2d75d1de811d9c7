"""Draws a running simulation with pygfx, straight from the buffers of xgpu's arrays.

With no argument it opens a window, which takes glfw or Qt. With a path it draws offscreen, and
saves the last frame there.
"""

import sys
from typing import Any

import numpy as np
import pygfx as gfx

import xgpu as xp
from xgpu import Array, ext

PARTICLES, FRAMES, STEPS_PER_FRAME, TIME_STEP = 60_000, 30, 10, 0.008
SIZE = 720, 480


def velocity(positions: Array) -> Array:
    """Lorenz's equations."""
    x, y, z = positions.T
    return xp.stack([10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z], axis=1)


def shared_with_pygfx(rows: Array) -> gfx.Buffer:
    """A pygfx buffer that has no data on the host, and whose memory is the array's."""
    shared, layout = ext.as_buffer(rows), f"{rows.shape[1]}xf4"
    buffer = gfx.Buffer(nbytes=rows.nbytes, nitems=len(rows), format=layout, usage=shared.usage)
    # pygfx has no public way to take a wgpu buffer. It makes its own only if this is None.
    buffer._wgpu_object = shared
    return buffer


class Attractor:
    def __init__(self, canvas: Any, particles: int = PARTICLES) -> None:
        self.renderer = gfx.WgpuRenderer(canvas)
        with ext.Device(self.renderer.device, precision="f32"):
            cloud = xp.random.default_rng(0).normal(size=(particles, 3))
            self.positions = 9 * cloud + xp.asarray([0.0, 0.0, 25.0])
            self.colors = xp.ones((particles, 4))
        geometry = gfx.Geometry(
            positions=shared_with_pygfx(self.positions), colors=shared_with_pygfx(self.colors)
        )
        self.scene = gfx.Scene()
        self.scene.add(gfx.Background.from_color("#0b0e1a"))
        self.scene.add(gfx.Points(geometry, gfx.PointsMaterial(size=1.2, color_mode="vertex")))
        self.camera = gfx.PerspectiveCamera(35, depth_range=(1, 500))
        self.camera.local.position = 50, -62, 25
        self.camera.show_pos((0, 0, 25), up=(0, 0, 1))

    def advance(self) -> None:
        """The arrays are changed in place, which is what keeps them in the shared buffers."""
        # Each call on a shared array is submitted by itself, and those on a copy are fused.
        moving = self.positions.copy()
        for _ in range(STEPS_PER_FRAME):
            moving += TIME_STEP * velocity(moving + TIME_STEP / 2 * velocity(moving))
        heat = xp.clip(xp.linalg.vector_norm(velocity(moving), axis=1) / 200, 0, 1)
        self.positions[...] = moving
        self.colors[:, :3] = xp.stack([0.1 + 0.9 * heat, 0.6 + 0.1 * heat, 1 - 0.9 * heat], axis=1)

    def draw(self) -> None:
        self.advance()
        self.renderer.render(self.scene, self.camera)


def last_frame(frames: int = FRAMES) -> np.ndarray:
    from rendercanvas.offscreen import RenderCanvas

    canvas = RenderCanvas(size=SIZE)
    canvas.request_draw(Attractor(canvas).draw)
    with ext.record() as ledger:
        for _ in range(frames):
            picture = canvas.draw()
    print(f"{frames} frames, {ledger.bytes_downloaded} bytes of arrays downloaded")
    return np.asarray(picture)


def show() -> None:
    from rendercanvas.auto import RenderCanvas, loop

    canvas = RenderCanvas(size=SIZE, update_mode="continuous")
    attractor = Attractor(canvas)
    gfx.OrbitController(attractor.camera, register_events=attractor.renderer)
    canvas.request_draw(attractor.draw)
    loop.run()


if __name__ == "__main__":
    if len(sys.argv) > 1:
        from PIL import Image

        Image.fromarray(last_frame()).convert("RGB").save(sys.argv[1], optimize=True)
    else:
        show()
