name: Tests
on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
permissions:
  contents: read
jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.15"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - name: Check out as Git for Windows does by default
        if: runner.os == 'Windows'
        run: git config --global core.symlinks false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install -e ".[dev]"
      - run: python -m pytest -q -n auto -rfEs
      - run: python scripts/check_wheel.py

  # The dev extra pins some dependencies for the snapshots and the extract of prices, so these runs leave those out.
  versions:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { resolution: lowest-direct, python: "3.11" }
          - { resolution: highest, python: "3.15" }
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install uv
      - run: uv pip compile pyproject.toml --extra otlp --resolution ${{ matrix.resolution }} -o versions.txt
      - run: uv pip install --system -r versions.txt -e . anyio hypothesis pytest pytest-xdist
      - run: >-
          python -m pytest -q -n auto -rfEs --ignore tests/tui/test_snapshots.py
          --deselect tests/cost/test_prices.py::test_the_extract_is_what_the_installed_price_list_says

  lint:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make lint
