PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-cluster lint

demo: $(VENV)/.has-demo
	PATH="$(abspath $(BIN)):$$PATH" sh examples/penguins.sh demo

test: $(VENV)/.has-test
	$(BIN)/pytest -q -n auto

test-cluster: $(VENV)/.has-test $(VENV)/.has-spark
	$(BIN)/pytest -q -m cluster tests/cluster

lint: $(VENV)/.has-test $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# Installs the project with the extra that the stamp is named after.
$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[$*]"
	touch $@
