PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin

.PHONY: run serve test check

# Put the example log through the service, with both generators, and keep serving.
run: .venv/installed
	$(BIN)/tempoloom demo out --port $(PORT)

serve: .venv/installed
	$(BIN)/tempoloom serve --port $(PORT)

test: .venv/installed-dev
	$(BIN)/pytest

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
