"""Scientific jobs, written against a library's NumPy, `xp`, and its SciPy, `sp`."""

import importlib
import math
from typing import Any

import numpy as np

f32 = np.float32


def _side(full: int, scale: float, multiple: int = 8) -> int:
    """The side of a grid that has `scale` times as many points as one of side `full`."""
    return max(2, round(full * math.sqrt(scale) / multiple)) * multiple


def _blur(image: np.ndarray, sigma: float) -> np.ndarray:
    """A periodic Gaussian blur, for making inputs without SciPy."""
    ky, kx = np.fft.fftfreq(image.shape[0])[:, None], np.fft.rfftfreq(image.shape[1])
    gain = np.exp(-2 * (np.pi * sigma) ** 2 * (ky**2 + kx**2))
    return np.fft.irfft2(np.fft.rfft2(image) * gain, image.shape)


# Microscopy: segment the nuclei of a fluorescence image, and measure each.


def make_nuclei(scale: float) -> list[np.ndarray]:
    n, rng = _side(4096, scale), np.random.default_rng(0)
    seeds = np.zeros((n, n))
    seeds[tuple(rng.integers(0, n, (2, n * n // 1500)))] = 1
    cells = _blur((_blur(seeds, 4) > 0.003).astype(float), 1)
    shading = np.linspace(80, 140, n)
    return [rng.poisson(400 * cells.clip(0) + shading).astype(np.uint16)]


def nuclei(xp: Any, sp: Any, raw: Any) -> Any:
    """Area, mean intensity and inscribed radius of each nucleus."""
    ndi = sp.ndimage
    image = ndi.median_filter(raw.astype(xp.float32), size=3)
    image = ndi.white_tophat(ndi.gaussian_filter(image, 1.5), size=31)
    mask = ndi.binary_fill_holes(ndi.binary_opening(image > 200, iterations=2, brute_force=True))
    labels, count = ndi.label(mask)
    index = xp.arange(1, int(count) + 1)
    area = ndi.sum_labels(xp.ones_like(image), labels, index)
    brightness = ndi.mean(image, labels, index)
    radius = ndi.maximum(ndi.distance_transform_edt(mask), labels, index)
    return xp.stack([area, brightness, radius], axis=1).astype(xp.float32)


# Finite elements: heat in a plate of uneven conductivity, by implicit steps on triangles.


def make_fem(scale: float) -> list[np.ndarray]:
    n, rng = _side(1024, scale), np.random.default_rng(2)
    points = np.indices((n, n)).reshape(2, -1).T + rng.uniform(-0.2, 0.2, (n * n, 2))
    corner = np.arange(n * n).reshape(n, n)[:-1, :-1].ravel()[:, None]
    triangles = np.concatenate([corner + np.array([0, n, 1]), corner + np.array([n + 1, 1, n])])
    conductivity, heat = rng.lognormal(0, 0.5, len(triangles)), rng.random(n * n)
    floats = [x.astype(f32) for x in (points, conductivity, heat)]
    return [floats[0], triangles.astype(np.int32), *floats[1:]]


def fem(xp: Any, sp: Any, points: Any, triangles: Any, conductivity: Any, heat: Any) -> Any:
    """The temperature at each node after three steps."""
    n = len(points)
    p = points[triangles]
    edge = xp.roll(p, 1, axis=1) - xp.roll(p, -1, axis=1)
    area = xp.abs(edge[:, 0, 0] * edge[:, 1, 1] - edge[:, 0, 1] * edge[:, 1, 0]) / 2
    local = xp.einsum("tik,tjk->tij", edge, edge) * (conductivity / (4 * area))[:, None, None]
    rows, cols = xp.repeat(triangles, 3, axis=1).ravel(), xp.tile(triangles, (1, 3)).ravel()
    stiffness = sp.sparse.coo_matrix((local.ravel(), (rows, cols)), shape=(n, n)).tocsr()
    mass = xp.bincount(triangles.ravel(), xp.repeat(area / 3, 3), n).astype(xp.float32)
    system = (sp.sparse.diags(mass) + 5 * stiffness).tocsr()
    jacobi = sp.sparse.diags(1 / system.diagonal()).tocsr()
    linalg = importlib.import_module(f"{sp.sparse.__name__}.linalg")  # CuPy does not import it.
    for _ in range(3):
        heat, _ = linalg.cg(system, mass * heat, x0=heat, M=jacobi, maxiter=200)
    return heat


# Electrophysiology: clean many channels, then take band power, envelope and a matched filter.


def make_eeg(scale: float) -> list[np.ndarray]:
    channels, samples = _side(256, scale, multiple=2), _side(262_144, scale, multiple=1024)
    rng, t = np.random.default_rng(4), np.arange(samples) / 1000
    rhythm = np.sin(2 * np.pi * rng.uniform(8, 12, (channels, 1)) * t).astype(f32)
    hum = (np.sin(2 * np.pi * 50 * t) + 0.01 * t).astype(f32)
    u = np.linspace(-4, 4, 129)
    spike = (1 - u**2) * np.exp(-(u**2) / 2)
    return [rhythm + hum + rng.standard_normal((channels, samples), dtype=f32), spike.astype(f32)]


def eeg(xp: Any, sp: Any, recording: Any, spike: Any) -> Any:
    """Per channel: the spectrum, the mean envelope, the swing of alpha power, the best match."""
    signal = sp.signal
    band = signal.butter(4, [4, 100], btype="bandpass", fs=1000, output="sos")
    x = signal.sosfiltfilt(xp.asarray(band, dtype=xp.float32), signal.detrend(recording))
    b, a = (xp.asarray(c, dtype=xp.float32) for c in signal.iirnotch(50, 30, fs=1000))
    x = signal.resample_poly(signal.lfilter(b, a, x), 1, 4, axis=-1)
    _, spectrum = signal.welch(x, fs=250, nperseg=256)
    _, _, power = signal.spectrogram(x, fs=250, nperseg=128)
    envelope = xp.abs(signal.hilbert(x)).mean(axis=1)
    swing = power[:, 4:7].sum(axis=1).std(axis=1)
    match = signal.fftconvolve(x, spike[None], mode="same", axes=1).max(axis=1)
    return xp.column_stack([spectrum, envelope, swing, match]).astype(xp.float32)


# Tomography: project a phantom, then reconstruct it by filtered back-projection.


def make_tomography(scale: float) -> list[np.ndarray]:
    n, rng = _side(1024, scale), np.random.default_rng(5)
    y, x = np.indices((n, n)) * (2 / n) - 1
    phantom = (x**2 + y**2 < 0.7).astype(f32)
    for cy, cx, radius in rng.uniform([-0.4, -0.4, 0.05], [0.4, 0.4, 0.2], (12, 3)):
        phantom += f32(0.3) * ((x - cx) ** 2 + (y - cy) ** 2 < radius**2)
    return [phantom]


def tomography(xp: Any, sp: Any, phantom: Any) -> Any:
    """The reconstructed slice."""
    ndi, n, views = sp.ndimage, phantom.shape[0], 180
    sinogram = xp.stack(
        [ndi.rotate(phantom, angle, reshape=False, order=1).sum(axis=0) for angle in range(views)]
    )
    ramp = xp.asarray(sp.fft.rfftfreq(2 * n), dtype=xp.float32)
    filtered = sp.fft.irfft(sp.fft.rfft(sinogram, 2 * n) * ramp, 2 * n)[:, :n]
    y, x = xp.indices((n, n), dtype=xp.float32) - (n - 1) / 2
    total = xp.zeros_like(phantom)
    for angle in range(views):
        cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
        detector = x * cos + y * sin + (n - 1) / 2
        total += ndi.map_coordinates(filtered[angle], detector[None], order=1, mode="nearest")
    return ndi.zoom(total * (math.pi / views), 0.5, order=3, mode="mirror")


# Bayesian statistics: a topic model (latent Dirichlet allocation), by variational inference.


def make_topics(scale: float) -> list[np.ndarray]:
    documents, words, rng = _side(20_000, scale), _side(4000, scale), np.random.default_rng(6)
    rates = rng.dirichlet(np.full(32, 0.1), documents) @ rng.dirichlet(np.full(words, 0.05), 32)
    return [rng.poisson(200 * rates).astype(f32), rng.gamma(10, 0.1, (32, words)).astype(f32)]


def topics(xp: Any, sp: Any, counts: Any, lam: Any) -> Any:
    """Per topic: its entropy, the log normaliser of its posterior, its credibly common words."""
    special = sp.special

    def geometric_mean(alpha: Any) -> Any:
        return xp.exp(special.digamma(alpha) - special.digamma(alpha.sum(axis=1, keepdims=True)))

    gamma = xp.ones((len(counts), len(lam)), dtype=xp.float32)
    for _ in range(15):
        theta, beta = geometric_mean(gamma), geometric_mean(lam)
        ratio = counts / (theta @ beta + 1e-30)
        gamma, lam = 0.1 + theta * (ratio @ beta.T), 0.1 + beta * (theta.T @ ratio)
    total = lam.sum(axis=1, keepdims=True)
    entropy = special.entr(special.softmax(xp.log(lam), axis=1)).sum(axis=1)
    normaliser = special.gammaln(lam).sum(axis=1) - special.gammaln(total[:, 0])
    common = (1 - special.betainc(lam, total - lam, 1 / lam.shape[1])).sum(axis=1)
    return xp.stack([entropy, normaliser / total[:, 0], common], axis=1).astype(xp.float32)
