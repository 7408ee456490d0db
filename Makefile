PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: build demo test lint bench clean

$(BIN)/boxscore: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --upgrade "pip>=25.1"
	$(BIN)/python -m pip install --quiet --group build
	$(BIN)/python setup.py --quiet build_ext --inplace
	$(BIN)/python -m pip install --quiet --no-build-isolation --editable ".[report]"

$(VENV)/group-%: $(BIN)/boxscore
	$(BIN)/python -m pip install --quiet --group $*
	touch $@

# A stale extension would silently shadow an edited kernel.
build: $(BIN)/boxscore
	$(BIN)/python setup.py --quiet build_ext --inplace

demo: build
	$(BIN)/boxscore eval examples/shapes/truth.json examples/shapes/sharp.json

test: build $(VENV)/group-test
	$(BIN)/pytest -q

lint: $(VENV)/group-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: build $(VENV)/group-bench
	$(BIN)/python -m benchmarks

clean:
	rm -rf build dist demo $(VENV)
	find src -name '*.so' -delete
