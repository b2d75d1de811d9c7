"""Trains a small convolutional classifier on scikit-learn's digits, wholly on the device."""

import sys
import time
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import xgpu as xp
from xgpu import Array, ext
from xgpu.ext import conv

EPOCHS, BATCH, RATE, MOMENTUM = 6, 64, 0.05, 0.9
KERNEL, PAD, CLASSES = 3, 1, 10
EXPECTED_ACCURACY = 0.95


class Layer(NamedTuple):
    filters: int
    stride: int
    activation: str


# From 1 x 8 x 8 to 8 x 8 x 8, then to 16 x 4 x 4. A dense layer follows.
LAYERS = Layer(8, 1, "relu"), Layer(16, 2, "tanh")
FEATURES = 16 * 4 * 4


def initial_parameters(dtype: str = "float32") -> list[Array]:
    """The weights and the bias of each layer in turn."""
    rng = np.random.default_rng(0)
    channels = [1, *[layer.filters for layer in LAYERS]]
    shapes = [(f, c, KERNEL, KERNEL) for c, f in pairwise(channels)]
    parameters = []
    for shape in [*shapes, (CLASSES, FEATURES)]:
        parameters += [rng.normal(0, np.prod(shape[1:]) ** -0.5, shape), np.zeros(shape[0])]
    return [xp.asarray(values, dtype=dtype) for values in parameters]


def forward(parameters: list[Array], images: Array) -> tuple[list[Array], Array]:
    """The input of every layer, and the log probability of each class."""
    inputs = [images]
    for index, (_, stride, activation) in enumerate(LAYERS):
        w, bias = parameters[2 * index : 2 * index + 2]
        inputs.append(
            conv.conv2d(inputs[-1], w, bias, stride=stride, pad=PAD, activation=activation)
        )
    scores = inputs[-1].reshape(-1, FEATURES) @ parameters[-2].T + parameters[-1]
    scores -= xp.max(scores, axis=1, keepdims=True)
    return inputs, scores - xp.log(xp.sum(xp.exp(scores), axis=1, keepdims=True))


def loss_and_gradients(
    parameters: list[Array], images: Array, one_hot: Array
) -> tuple[Array, list[Array]]:
    """The mean cross-entropy, and its derivative by each parameter."""
    batch = images.shape[0]
    inputs, logs = forward(parameters, images)
    d = (xp.exp(logs) - one_hot) / batch
    gradients = [d.T @ inputs[-1].reshape(batch, FEATURES), xp.sum(d, axis=0)]
    d = (d @ parameters[-2]).reshape(inputs[-1].shape)

    for index, (filters, stride, activation) in reversed(list(enumerate(LAYERS))):
        x, w = inputs[index], parameters[2 * index]
        dz = conv.conv_act_grad(d, inputs[index + 1], activation)
        columns = conv.im2col2d(x, KERNEL, stride=stride, pad=PAD)
        gradients[:0] = (dz @ columns.T).reshape(w.shape), xp.sum(dz, axis=1)
        if index:
            dcol = w.reshape(filters, -1).T @ dz
            d = conv.col2im2d(dcol, x.shape, KERNEL, stride=stride, pad=PAD)
    return -ext.vdot(one_hot, logs) / batch, gradients


def train(parameters: list[Array], images: Array, one_hot: Array) -> tuple[list[Array], Array]:
    """Gradient descent with momentum. Gives the new parameters and each epoch's mean loss."""
    velocities = [xp.zeros_like(values) for values in parameters]
    losses = []
    for _ in range(EPOCHS):
        for start in range(0, images.shape[0] - BATCH + 1, BATCH):
            rows = slice(start, start + BATCH)
            loss, gradients = loss_and_gradients(parameters, images[rows], one_hot[rows])
            losses.append(loss)
            steps = zip(velocities, gradients, strict=True)
            velocities = [ext.axpy(MOMENTUM, velocity, gradient) for velocity, gradient in steps]
            moves = zip(velocities, parameters, strict=True)
            parameters = [ext.axpy(-RATE, velocity, values) for velocity, values in moves]
    return parameters, xp.mean(xp.stack(losses).reshape(EPOCHS, -1), axis=1)


def main() -> int:
    pixels, digits = load_digits(return_X_y=True)
    pictures = (pixels / 8 - 1).astype(np.float32).reshape(-1, 1, 8, 8)
    seen, unseen, labels, truth = train_test_split(pictures, digits, random_state=0)
    images, one_hot = xp.asarray(seen), xp.asarray(np.eye(CLASSES, dtype=np.float32)[labels])
    parameters = initial_parameters()
    print(f"device:   {images.device}, {images.device.info.name}")

    start = time.perf_counter()
    with ext.record() as ledger:
        parameters, losses = train(parameters, images, one_hot)
        ext.synchronize()
    seconds = time.perf_counter() - start

    predicted = xp.argmax(forward(parameters, xp.asarray(unseen))[1], axis=1)
    accuracy = np.mean(xp.asnumpy(predicted) == truth)
    print(f"loss:     {' '.join(f'{loss:.3f}' for loss in xp.asnumpy(losses))}")
    print(f"accuracy: {accuracy:.4f} on {truth.size} unseen digits")
    print(f"training: {seconds:.1f} s, {ledger.dispatches} dispatches, {ledger.compiles} compiles")
    print(
        f"          {ledger.bytes_uploaded} bytes uploaded, {ledger.bytes_downloaded} downloaded, "
        f"{len(ledger.fallbacks)} operations on the host"
    )
    return int(accuracy < EXPECTED_ACCURACY)


if __name__ == "__main__":
    sys.exit(main())
