PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# A second environment, on the newest Python, which also gets the newest NumPy.
NEWEST ?= .venv-3.14
INSTALL := -m pip install --quiet --disable-pip-version-check --editable
# Each worker has its own software adapter, so more BLAS threads would only compete with it.
ONE_THREAD := OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1
IN_PARALLEL := -m pytest -q -n auto --dist worksteal
PYTEST := $(ONE_THREAD) $(BIN)/python $(IN_PARALLEL)
ENGINE_TESTS := $(patsubst %,tests/runtime/test_%.py,compiling faults interrupts memory reentrancy)
ENGINE_TESTS += $(patsubst %,tests/engine/test_%.py,new_shapes profile recording residence stretches)
# These start many interpreters, or compile kernels that no other test shares.
LONG_TESTS := tests/runtime tests/compiler/test_lowering.py tests/engine/test_fuzz.py

.PHONY: demo test test-baseline test-drivers test-drivers-quick estimator-checks lint vulkan
.PHONY: numpy-examples numpy-suite numpy-suite-quick scipy-suite test-long test-newest test-scipy docs

demo: $(VENV)/sklearn.installed
	$(BIN)/python examples/digits_pipeline.py

test: $(VENV)/test.installed vulkan
	$(PYTEST) $(addprefix --ignore ,tests/scipy $(LONG_TESTS))

test-long: $(VENV)/test.installed vulkan
	$(PYTEST) $(LONG_TESTS)

test-scipy: $(VENV)/test.installed vulkan
	$(PYTEST) tests/scipy

# The weakest adapter that WebGPU allows.
test-baseline: $(VENV)/test.installed vulkan
	XGPU_PROFILE=baseline XGPU_PRECISION=f32 $(PYTEST) -m "not f64 and not large"

# What depends on when Python collects garbage, handles signals and counts references.
test-newest: $(NEWEST)/test.installed vulkan
	$(ONE_THREAD) $(NEWEST)/bin/python $(IN_PARALLEL) $(ENGINE_TESTS)

# Direct3D 12, SwiftShader and Metal, and other compilers: docs/internals/drivers.md.
test-drivers: $(VENV)/test.installed vulkan
	$(BIN)/python -m conformance.drivers

test-drivers-quick: $(VENV)/test.installed
	$(BIN)/python -m conformance.drivers quick

estimator-checks: $(VENV)/test.installed vulkan
	$(BIN)/python -m conformance.sklearn_checks

numpy-examples: $(VENV)/test.installed vulkan
	XGPU_DEVICE=gpu $(BIN)/python -m conformance.numpy_examples

# NumPy's own tests, of the newest NumPy: docs/conformance.md.
NUMPY_SUITE := $(ONE_THREAD) $(NEWEST)/bin/python -m conformance.numpy_suite --workers auto

numpy-suite: $(NEWEST)/test.installed vulkan
	$(NUMPY_SUITE)

numpy-suite-quick: $(NEWEST)/test.installed vulkan
	$(NUMPY_SUITE) --only core fft lib

# SciPy's own tests, on xgpu.scipy: docs/scipy.md.
scipy-suite: $(NEWEST)/test.installed vulkan
	$(ONE_THREAD) $(NEWEST)/bin/python -m conformance.scipy_layer --workers auto

docs: $(VENV)/docs.installed
	$(BIN)/python -m sphinx --fresh-env --quiet docs build/docs

lint: $(VENV)/lint.installed $(VENV)/test.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python -m tools.check_types

vulkan: $(VENV)/test.installed
	sh tools/ensure_adapter.sh $(BIN)/python

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/%.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python $(INSTALL) ".[$*]"
	touch $@

$(NEWEST)/bin/python:
	if command -v python3.14 >/dev/null; then python3.14 -m venv $(NEWEST); \
	else micromamba create -q -y -p $(abspath $(NEWEST)) -c conda-forge python=3.14 pip; fi

$(NEWEST)/%.installed: pyproject.toml | $(NEWEST)/bin/python
	$(NEWEST)/bin/python $(INSTALL) ".[$*]"
	touch $@
