# Every target sets up .venv first, so each works on a fresh checkout.
PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
# More than two cores' worth, since many tests wait for a timeout. With 0 the tests run one by one.
WORKERS ?= 5

.PHONY: demo test lint kafka bench

demo: .venv/.runtime
	$(BIN)/streamsnip demo

# Tests start hundreds of processes, each of which would compile the source anew and spin up idle BLAS threads.
test: export PYTHONDONTWRITEBYTECODE :=
test: export OPENBLAS_NUM_THREADS := 1
test: .venv/.dev
	$(BIN)/python -m testbed.warm_up
	$(BIN)/pytest --numprocesses $(WORKERS) --dist loadfile --no-loadscope-reorder $(TESTS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

kafka: .venv/.dev
	$(BIN)/python -m testbed.broker

bench: .venv/.dev
	$(BIN)/python -m benchmarks $(BENCH)

$(BIN)/pip:
	@command -v $(PYTHON) >/dev/null || { echo "There is no $(PYTHON): install it, or name one with make PYTHON=..." >&2; exit 1; }
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@ .venv/.runtime
