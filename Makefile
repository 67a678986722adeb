PYTHON ?= python3
PORT ?= 8000
PROCESSES ?= 3
BIN := .venv/bin

.PHONY: run serve test check

# Put the example log through the service, with both generators, and keep serving.
run: .venv/installed
	$(BIN)/tempoloom demo out --port $(PORT)

serve: .venv/installed
	$(BIN)/tempoloom serve --port $(PORT)

# Three processes fill two cores, as the service's tests often wait.
# One thread each, or the threads of one process wait on those of another.
test: .venv/installed-dev
	OMP_NUM_THREADS=1 POLARS_MAX_THREADS=1 $(BIN)/pytest --numprocesses $(PROCESSES) --dist loadgroup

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
