"""Whole programs, with the same code on every eager library."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks.programs import fluids, grids, learning, particles
from benchmarks.row import Row


def row(
    inputs: Callable[[float], list[np.ndarray]], work: Callable[..., Any], tolerance: float = 1e-4
) -> Row:
    name = work.__name__
    return Row(f"program-{name}", name, inputs, work, 0.95, tolerance=tolerance, traceable=work)


ROWS = [
    replace(row(grids.make_heat, grids.heat), traceable=grids.heat_jax),
    replace(
        row(grids.make_lattice_boltzmann, grids.lattice_boltzmann),
        traceable=grids.lattice_boltzmann_jax,
    ),
    row(particles.make_nbody, particles.nbody),
    # A rounding can move a point that is nearly tied to another cluster.
    row(learning.make_kmeans, learning.kmeans, 1e-3),
    # A rounding can move the last iteration, and a trace cannot read the residual that decides it.
    replace(row(grids.make_conjugate_gradient, grids.conjugate_gradient, 1e-3), traceable=None),
    # Orbits near the boundary are chaotic, so a rounding changes when they escape.
    row(grids.make_mandelbrot, grids.mandelbrot, 1e-2),
    # The result is a small difference of weights.
    row(learning.make_mlp_training, learning.mlp_training, 1e-3),
    row(learning.make_attention, learning.attention),
    row(learning.make_knn, learning.knn),
    # NumPy adds float32 one row after another, and drifts.
    row(particles.make_monte_carlo, particles.monte_carlo, 1e-3),
    row(grids.make_image_pipeline, grids.image_pipeline),
    row(fluids.make_turbulence, fluids.turbulence),
    replace(row(fluids.make_cavity, fluids.cavity), traceable=fluids.cavity_jax),
    # JAX is set to 32 bits, and so would do less work.
    replace(row(fluids.make_seawater, fluids.seawater, 1e-12), traceable=None),
]
