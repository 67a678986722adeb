PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin

.PHONY: run serve test check setup

run: setup  ## Put the example log through the service, with both generators, and keep serving
	$(BIN)/tempoloom demo out --port $(PORT)

serve: setup
	$(BIN)/tempoloom serve --port $(PORT)

test: setup
	$(BIN)/pytest

check: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: .venv/installed

.venv/installed: pyproject.toml requirements.lock requirements-dev.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.lock -r requirements-dev.lock
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@
