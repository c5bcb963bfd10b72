name: Checks

on:
  push:
    branches: [main]
  pull_request:
  # Numba publishes pre-releases whether or not this repository changes.
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

jobs:
  checks:
    name: ${{ matrix.os }}, Python ${{ matrix.python }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11"]
        include:
          - os: ubuntu-latest
            python: "3.13"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - run: python -m pip install -e ".[test,lint,docs]"
      - run: ruff check .
      - run: ruff format --check .
      - run: mypy
      - run: mkdocs build
      - run: pytest -q -n 2
      - run: python benchmarks/run.py --quick

  numba-pre-release:
    name: Numba's pre-release
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
          cache: pip
      - run: python -m pip install -e ".[test]"
      # kernels/simd.py builds on Numba's and llvmlite's internals, which a release can change.
      - run: python -m pip install --pre --upgrade numba llvmlite
      - run: python -m pip show numba llvmlite
      - run: pytest -q -n 2
