PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test check setup

run: setup  ## Open the demo
	$(BIN)/skylabeler demo

test: setup
	$(BIN)/python -m pytest --numprocesses=2 --dist=loadfile

check: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: .venv/installed
	@sh tools/system-libraries.sh

.venv/installed: pyproject.toml
	@sh tools/system-libraries.sh
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@
