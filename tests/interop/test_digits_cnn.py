"""The example that trains a convolutional network on scikit-learn's digits."""

import numpy as np
import pytest
from support import put, sample

import xgpu as xp
from examples import digits_cnn
from xgpu import ext


@pytest.mark.parametrize(
    ("dtype", "tolerance"),
    [("float32", 1e-4), pytest.param("float64", 1e-6, marks=pytest.mark.f64)],
)
def test_the_examples_gradients_match_finite_differences(dtype, tolerance):
    images, one_hot = sample((4, 1, 8, 8), dtype), np.eye(10, dtype=dtype)[[3, 1, 4, 9]]
    parameters = digits_cnn.initial_parameters(dtype)
    _, gradients = digits_cnn.loss_and_gradients(parameters, put(images), put(one_hot))

    # Differences need float64, which only the cpu is sure to have.
    values = [ext.gather(x).astype(float) for x in parameters]

    def loss(index, change):
        moved = [x + change if i == index else x for i, x in enumerate(values)]
        with ext.Device("cpu", ext.Precision.F64):
            logs = digits_cnn.forward([xp.asarray(x) for x in moved], xp.asarray(images))[1]
        return -np.sum(ext.gather(logs) * one_hot) / len(images)

    for index, gradient in enumerate(map(ext.gather, gradients)):
        for seed in range(4):
            step = 1e-7 * sample(gradient.shape, float, seed)
            difference = (loss(index, step) - loss(index, -step)) / 2
            scale = 1e-7 * np.linalg.norm(gradient)
            assert abs(np.sum(gradient * step) - difference) < tolerance * scale


def test_the_example_learns_with_no_transfer_in_its_loop(capsys):
    assert digits_cnn.main() == 0
    assert " 0 bytes uploaded, 0 downloaded, 0 operations on the host" in capsys.readouterr().out
