name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - uses: dtolnay/rust-toolchain@1.100
        with:
          components: clippy, rustfmt
      - uses: Swatinem/rust-cache@v2
      - run: .ci/run

  rust-on-arm:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04-arm, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
      - uses: dtolnay/rust-toolchain@1.100
      - uses: Swatinem/rust-cache@v2
      - run: cargo test --release --locked --workspace --exclude tsrust-python

  wheel:
    strategy:
      fail-fast: false
      matrix:
        # Free-threaded Python has no stable ABI before 3.15, so it gets a wheel of its own.
        python: ["3.14", "3.14t"]
        os:
          - ubuntu-latest
          - ubuntu-24.04-arm
          - macos-15-intel
          - macos-latest
          - windows-latest
          - windows-11-arm
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out dist --interpreter ${{ matrix.python }}
          manylinux: auto
          rust-toolchain: "1.100"
      # Tests that need a peer library or an extra skip themselves.
      - run: python -m pip install dist/*.whl pytest hypothesis pandas matplotlib pooch
      - run: python -m pytest -q
      - uses: actions/upload-artifact@v7
        with:
          name: wheel-${{ matrix.os }}-${{ matrix.python }}
          path: dist

  sdist:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - uses: actions/upload-artifact@v7
        with:
          name: sdist
          path: dist
