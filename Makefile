PYTHON ?= python3
VENV ?= .venv
EXTRAS_VENV ?= .venv-extras
FLOORS_VENV ?= .venv-floors
BIN := $(VENV)/bin
EXAMPLE := examples/shapes/truth.json examples/shapes/sharp.json
SCRIPTS := src/boxscore/render/report/page/scripts
PARALLEL := --numprocesses auto --dist worksteal
PYTEST := $(BIN)/pytest -q $(PARALLEL)
# These start many processes.
SLOW_TESTS := tests/robustness tests/test_docs.py
# These spend most of their time on simulation and random scenes.
LONG_TESTS := $(addprefix tests/analysis/test_,explanation.py slices.py bootstrap.py) tests/benchmarks

.PHONY: build demo test test-slow test-extras test-floors test-wheel lint docs site bench fuzz clean

$(BIN)/boxscore: WANTED = --editable ".[report]"
$(EXTRAS_VENV)/bin/boxscore: WANTED = --editable ".[report,torch,dask]" --group test-extras --no-compile

$(BIN)/boxscore $(EXTRAS_VENV)/bin/boxscore: %/bin/boxscore: pyproject.toml
	$(PYTHON) -m venv $*
	$*/bin/python -m pip install --quiet --upgrade "pip>=25.1"
	$*/bin/python -m pip install --quiet --group build
	BOXSCORE_SKIP_KERNELS=1 $*/bin/python -m pip install --quiet --no-build-isolation $(WANTED)

$(VENV)/group-%: $(BIN)/boxscore
	$(BIN)/python -m pip install --quiet --group $*
	touch $@

# A stale extension would silently shadow an edited kernel.
build: $(BIN)/boxscore
	$(BIN)/python setup.py --quiet build_ext --inplace

demo: build
	$(BIN)/boxscore eval $(EXAMPLE) --images examples/shapes/images --report demo/report.html

test: build $(VENV)/group-test
	$(PYTEST) $(addprefix --ignore ,$(SLOW_TESTS))

test-slow: build $(VENV)/group-test
	$(PYTEST) $(SLOW_TESTS)

# Needs Chromium, and about 6 GB of disk for PyTorch.
test-extras: build $(VENV)/group-test $(EXTRAS_VENV)/bin/boxscore
	BOXSCORE_REFERENCE_PYTHON="$(abspath $(BIN))/python" $(EXTRAS_VENV)/bin/pytest -q tests/extras

# Pins each dependency to the lowest version that pyproject.toml allows. What those need in turn is the newest.
$(FLOORS_VENV)/bin/boxscore: $(VENV)/group-floors
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(FLOORS_VENV)
	$(BIN)/uv pip compile --quiet --python $(FLOORS_VENV) --resolution lowest-direct --no-deps --only-binary :all: \
		--extra report --extra dask pyproject.toml --no-header --no-annotate --output-file $(FLOORS_VENV)/floors.txt
	BOXSCORE_SKIP_KERNELS=1 $(BIN)/uv pip install --quiet --python $(FLOORS_VENV) \
		--constraints $(FLOORS_VENV)/floors.txt --editable ".[report,dask]" --group test

test-floors: build $(FLOORS_VENV)/bin/boxscore
	cat $(FLOORS_VENV)/floors.txt
	$(FLOORS_VENV)/bin/pytest -q $(PARALLEL) $(addprefix --ignore ,$(SLOW_TESTS) $(LONG_TESTS))
	$(FLOORS_VENV)/bin/pytest -q "tests/extras/test_cluster.py::test_every_protocol[coco]"

# Builds the sdist, a wheel from it, and scores the example with that wheel alone, away from the checkout.
test-wheel: $(VENV)/group-package
	rm -rf dist
	$(BIN)/python -m build --quiet
	$(PYTHON) -m venv dist/venv
	dist/venv/bin/python -m pip install --quiet dist/*.whl
	cd dist && venv/bin/boxscore eval $(addprefix ../,$(EXAMPLE)) --fail-under 0.6
	dist/venv/bin/python -m pip install --quiet "$$(echo dist/*.whl)[report]"
	cd dist && venv/bin/boxscore eval $(addprefix ../,$(EXAMPLE)) --report report.html

# Needs Node.js, to check the report's scripts.
lint: $(VENV)/group-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npx --yes --package typescript@7.1.2 tsc --project $(SCRIPTS)
	npx --yes prettier@3.10.3 --print-width 120 --check "$(SCRIPTS)/*.{js,ts}"

docs: build
	$(BIN)/python docs/generate.py

site: $(VENV)/group-docs
	$(BIN)/mkdocs build --strict

bench: build $(VENV)/group-bench
	$(BIN)/python -m benchmarks --skip-slow

# Builds a copy with bounds checks and AddressSanitizer, which must be loaded first. Needs GCC on Linux.
fuzz: $(VENV)/group-test
	rm -rf build/fuzz && mkdir -p build/fuzz
	git ls-files --cached --others --exclude-standard | tar --create --files-from - | tar --extract -C build/fuzz
	cd build/fuzz && BOXSCORE_BOUNDS_CHECKS=1 CXXFLAGS=-fsanitize=address LDFLAGS=-fsanitize=address \
		"$(abspath $(BIN))/python" setup.py --quiet build_ext --inplace
	cd build/fuzz && PYTHONPATH=src BOXSCORE_THREADS=1 ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
		LD_PRELOAD="$$(g++ -print-file-name=libasan.so) $$(g++ -print-file-name=libstdc++.so)" \
		"$(abspath $(BIN))/python" -m fuzz $(FUZZ)

clean:
	rm -rf build dist demo $(VENV) $(EXTRAS_VENV) $(FLOORS_VENV)
	find src -name '*.so' -delete
