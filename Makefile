PYTHON ?= python3.11
WORKERS ?= 2
BIN := .venv/bin

.PHONY: demo test lint install

demo: install
	$(BIN)/newsgraph demo
	@echo "To run these, first: source $(BIN)/activate"

test: lint
	OMP_NUM_THREADS=1 TOKENIZERS_PARALLELISM=false PYTHONHASHSEED=0 $(BIN)/pytest --numprocesses $(WORKERS) --dist worksteal

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

install: .venv/installed

$(BIN)/python:
	$(PYTHON) -m venv .venv

# uv keeps a torch that is already in .venv, such as the small CPU build.
.venv/installed: pyproject.toml | $(BIN)/python
	test -x $(BIN)/uv || { $(BIN)/python -m ensurepip >/dev/null && $(BIN)/python -m pip install --quiet uv; }
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable ".[dev]"
	touch $@
