name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  # The oldest that Cargo.toml allows. A newer clippy would fail on lints that did not exist.
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v5
        with:
          path: ~/.cache/sdkshift-judge
          key: judges-${{ hashFiles('.ci/requirements.txt', 'tests/acceptance/examples_*/**', 'tests/acceptance/examples_pairs.toml', 'tests/acceptance/behaviour_judge/**', 'tests/acceptance/judging/**') }}
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile default
      - run: bash .ci/run
      - name: See that the fuzz targets compile
        run: cp Cargo.lock fuzz/ && cargo check --manifest-path fuzz/Cargo.toml

  # The job above runs these on Linux.
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-latest, windows-latest]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
        shell: bash
      - run: cargo test --locked --no-fail-fast
