# Every target sets up what it needs, in a virtual environment beside this file.
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

export VIRTUAL_ENV := $(abspath $(VENV))
export PYO3_PYTHON := $(abspath $(BIN))/python

.PHONY: build demo test lint check-install docs compare

## Compile the extension into the virtual environment.
build: $(VENV)/.has-build
	$(BIN)/maturin develop --release --quiet

## Fit the five classifiers, on generated data or with TRAIN=<file> TEST=<file>.
demo: build
	$(BIN)/python examples/quickstart.py $(if $(TRAIN),"$(TRAIN)") $(if $(TEST),"$(TEST)")

## Run the Rust and Python tests. ARGS="--hypothesis-profile=long" tries many more examples.
test: build $(VENV)/.has-test
	cargo test --release --workspace --exclude tsrust-python --quiet
	$(BIN)/python -m pytest -q --require-peers $(ARGS)

## Check formatting, lints, import layers, types and the Rust documentation.
lint: $(VENV)/.has-lint
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --quiet -- -D warnings
	RUSTDOCFLAGS="-D warnings" cargo doc --workspace --no-deps --quiet
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	PYTHONPATH=python $(BIN)/lint-imports --no-cache
	$(BIN)/mypy

## Try the wheel in an empty environment, and test it without the peers. FROM="sdist git" tries the other routes too.
check-install: $(VENV)/.has-build
	.ci/check-install $(FROM)

## Build the manual and the API reference into site/.
docs: build $(VENV)/.has-docs
	$(BIN)/sphinx-build -q -W docs site

## Time tsrust beside its peers. Pass options as ARGS="--help".
compare: build $(VENV)/.has-compare
	$(BIN)/python benches/compare $(ARGS)

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-%: pyproject.toml | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --group $*
	touch $@
