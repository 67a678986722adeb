PYTHON ?= python3
PORT ?= 8000
PROCESSES ?= 3
BIN := .venv/bin

.PHONY: run serve test check compile

# Put the example log through the service, with both generators, and keep serving.
run: .venv/installed
	$(BIN)/tempoloom demo out --port $(PORT)

serve: .venv/installed
	$(BIN)/tempoloom serve --port $(PORT)

# Three processes fill two cores, as the service's tests often wait.
# One thread each, or the threads of one process wait on those of another.
# With a padded heap, freed arrays are not handed back to the kernel only to be fetched again.
test: .venv/installed-dev
	OMP_NUM_THREADS=1 POLARS_MAX_THREADS=1 MALLOC_TOP_PAD_=33554432 \
		$(BIN)/pytest --numprocesses $(PROCESSES) --dist loadgroup

# Otherwise each of the tests' processes compiles the kernels for itself, the first time.
compile: .venv/installed-dev
	$(BIN)/python -m tempoloom.app.precompile

check: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.lock
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@

.venv/installed-dev: .venv/installed requirements-dev.lock
	$(BIN)/pip install --quiet -r requirements.lock -r requirements-dev.lock
	touch $@
