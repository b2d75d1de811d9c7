"""Finds and measures the nuclei in a simulated fluorescence image, and draws each step.

python examples/segment_nuclei.py docs/nuclei.png
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import xgpu as xp
from xgpu.scipy import ndimage


def micrograph(side: int = 512) -> xp.Array:
    """Round nuclei of uneven brightness on a sloping background, with shot noise."""
    rng = xp.random.default_rng(0)
    seeds = rng.random((side, side), dtype=xp.float32) < 1 / 2500
    nearness = ndimage.gaussian_filter(seeds.astype(xp.float32), 7)
    texture = ndimage.gaussian_filter(rng.standard_normal((side, side), dtype=xp.float32), 6)
    nuclei = ndimage.gaussian_filter((nearness * (1 + 4 * texture) > 1.2e-3).astype(xp.float32), 1)
    background = xp.linspace(10, 60, side, dtype=xp.float32)
    return rng.poisson(40 * nuclei * (1 + 2 * texture) + background).astype(xp.uint16)


def segment(raw: xp.Array) -> tuple[xp.Array, xp.Array, xp.Array]:
    """The image without its background, the labels, and the area of each region."""
    smooth = ndimage.gaussian_filter(raw.astype(xp.float32), 2)
    flat = ndimage.white_tophat(smooth, size=51)
    mask = ndimage.binary_fill_holes(ndimage.binary_opening(flat > 22, iterations=2))
    labels, count = ndimage.label(mask)
    return flat, labels, ndimage.sum_labels(mask, labels, xp.arange(1, count + 1))


def main() -> None:
    raw = micrograph()
    with xp.ext.record() as ledger:
        flat, labels, areas = segment(raw)
    print(f"{len(areas)} regions on {raw.device}, with {ledger.bytes_downloaded} bytes downloaded")

    painted = xp.concat([xp.asarray([xp.nan]), areas])[labels]
    figure, panels = plt.subplots(1, 3, figsize=(10, 3.3), layout="constrained")
    titles = "counts", "background removed", f"{len(areas)} regions"
    for panel, image, title in zip(panels, (raw, flat, painted), titles, strict=True):
        shown = panel.imshow(np.asarray(image), cmap="viridis" if image is painted else "gray")
        panel.set(title=title, xticks=[], yticks=[])
    figure.colorbar(shown, label="area, pixels")
    if len(sys.argv) > 1:
        figure.savefig(sys.argv[1], dpi=80)
    else:
        plt.show()


if __name__ == "__main__":
    main()
