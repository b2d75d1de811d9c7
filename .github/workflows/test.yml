name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          # Mesa's lavapipe, through Vulkan.
          - os: ubuntu-latest
            precision: f64
            markers: not large
          # Microsoft's software adapter, through Direct3D 12.
          - os: windows-latest
            precision: f32
            markers: not f64 and not large
          # Apple's paravirtual GPU, through Metal.
          - os: macos-latest
            precision: f32
            markers: not f64 and not large
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    defaults:
      run:
        shell: bash
    env:
      XGPU_DEVICE: gpu
      XGPU_PRECISION: ${{ matrix.precision }}
      OPENBLAS_NUM_THREADS: "1"
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: python -m pip install --editable ".[test]"
      - if: runner.os == 'Linux'
        run: sh tools/ensure_adapter.sh python
      - run: python -m xgpu --check
      - run: python -m pytest -q -n auto --dist worksteal -m "${{ matrix.markers }}"
