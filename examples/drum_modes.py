"""Finds how a membrane in the shape of a pear vibrates, by finite elements, and draws its modes.

python examples/drum_modes.py docs/drum.png
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import xgpu as xp
from xgpu.scipy import sparse
from xgpu.scipy.sparse.linalg import eigsh

ROWS, COLUMNS, MODES = 161, 129, 6


def mesh() -> tuple[xp.Array, xp.Array, xp.Array]:
    """The nodes, the triangles, and which nodes are free to move. The rim is clamped."""
    y, x = (xp.indices((ROWS, COLUMNS), dtype=xp.float32) / (ROWS - 1)).reshape(2, -1)
    x -= 0.4
    lobes = xp.exp(-(x**2 + (y - 0.33) ** 2) / 0.08) + xp.exp(-(x**2 + (y - 0.78) ** 2) / 0.03)
    is_free = lobes > 0.27
    corner = xp.arange(ROWS * COLUMNS).reshape(ROWS, COLUMNS)[:-1, :-1].reshape(-1, 1, 1)
    halves = xp.asarray([[0, COLUMNS, 1], [COLUMNS + 1, 1, COLUMNS]])
    return xp.stack([x, y], axis=1), (corner + halves).reshape(-1, 3), is_free


def assemble(points: xp.Array, triangles: xp.Array) -> tuple[sparse.csr_array, xp.Array]:
    """The stiffness matrix of linear elements, and the mass that is lumped at each node."""
    corners, n = points[triangles], len(points)
    edges = xp.roll(corners, 1, axis=1) - xp.roll(corners, -1, axis=1)
    areas = abs(edges[:, 0, 0] * edges[:, 1, 1] - edges[:, 0, 1] * edges[:, 1, 0]) / 2
    local = edges @ edges.mT / (4 * areas[:, None, None])
    rows, columns = xp.repeat(triangles, 3, axis=1).ravel(), xp.tile(triangles, (1, 3)).ravel()
    stiffness = sparse.csr_array((local.ravel(), (rows, columns)), shape=(n, n))
    mass = xp.bincount(triangles.ravel(), xp.repeat(areas / 3, 3), n)
    return stiffness, mass.astype(xp.float32)


def modes() -> tuple[xp.Array, xp.Array]:
    """The lowest frequencies, and the height of each node in each mode."""
    points, triangles, is_free = mesh()
    stiffness, mass = assemble(points, triangles)
    (free,) = xp.nonzero(is_free)
    scale = sparse.diags_array(mass[free] ** -0.5)
    squares, vectors = eigsh(scale @ stiffness[free][:, free] @ scale, MODES, which="SA", ncv=40)
    heights = xp.full((len(points), MODES), xp.nan, dtype=xp.float32)
    heights[free] = scale @ vectors
    return xp.sqrt(squares), heights.T.reshape(MODES, ROWS, COLUMNS)


def main() -> None:
    with xp.ext.record() as ledger:
        frequencies, heights = modes()
    print(f"{MODES} modes on {heights.device}, with {len(ledger.fallbacks)} fallbacks")

    figure, panels = plt.subplots(1, MODES, figsize=(10, 2.4), layout="constrained")
    ratios = (frequencies / frequencies[0]).tolist()
    for panel, height, ratio in zip(panels, np.asarray(heights), ratios, strict=True):
        peak = np.nanmax(abs(height))
        panel.contourf(height, np.linspace(-peak, peak, 17), cmap="coolwarm")
        panel.set(title=f"frequency {ratio:.2f}", aspect="equal")
        panel.set_axis_off()
    if len(sys.argv) > 1:
        figure.savefig(sys.argv[1], dpi=80)
    else:
        plt.show()


if __name__ == "__main__":
    main()
