# Builds a wheel of the Python package for each system, and tests it there. Each wheel fits every CPython from 3.10.
# The wheels are kept as artifacts of the run. Nothing is published.
name: Wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    name: ${{ matrix.system }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: linux-x86_64, runner: ubuntu-24.04, target: x86_64 }
          - { system: linux-arm64, runner: ubuntu-24.04-arm, target: aarch64 }
          - { system: macos-arm64, runner: macos-15, target: aarch64 }
          - { system: macos-x86_64, runner: macos-15-intel, target: x86_64 }
          - { system: windows-x86_64, runner: windows-2025, target: x64 }
    defaults:
      run:
        shell: bash
    steps:
      # The starters and the catalog are compiled in, and should be the same bytes on every system.
      - name: Keep line endings
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.10"
      - name: Build
        uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          rust-toolchain: stable
          # On Linux this builds in a container with an old C library, so that the wheel fits old systems too.
          manylinux: auto
          args: --release --locked --out dist
      - name: Test on the oldest Python
        run: |
          python -m pip install dist/cardhour-*-abi3-*.whl
          python .github/smoke_test.py
      - uses: actions/setup-python@v6
        with:
          python-version: "3.x"
      - name: Test on the newest Python
        run: |
          python -m pip install dist/cardhour-*-abi3-*.whl
          python .github/smoke_test.py
      - uses: actions/upload-artifact@v6
        with:
          name: wheel-${{ matrix.system }}
          path: dist/*.whl
          if-no-files-found: error
