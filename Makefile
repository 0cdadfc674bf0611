PYTHON ?= python3.11
WORKERS ?= 2
BIN := .venv/bin
PACKAGES := analytics gnn graphdb ingest newsgraph
# mypy runs beside pytest.
MAKEFLAGS += --jobs=2

.PHONY: demo test lint pytest style install

demo: install
	$(BIN)/newsgraph demo
	@echo "To run these, first: source $(BIN)/activate"

test: lint pytest

# Plugins are named, since pytest would recompile every package that offers one.
pytest: style
	OMP_NUM_THREADS=1 TOKENIZERS_PARALLELISM=false PYTHONHASHSEED=0 $(BIN)/pytest \
		--disable-plugin-autoload -p xdist -p timeout -p hypothesispytest --numprocesses $(WORKERS) --dist worksteal

lint: style
	$(BIN)/mypy

style: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-logo

# Where Python may not write bytecode, each command would otherwise compile what it imports.
install: .venv/installed
	$(BIN)/python -m compileall -q $(PACKAGES)

$(BIN)/python:
	$(PYTHON) -m venv .venv

# uv keeps a torch that is already in .venv, such as the small CPU build.
.venv/installed: pyproject.toml | $(BIN)/python
	test -x $(BIN)/uv || { $(BIN)/python -m ensurepip >/dev/null && $(BIN)/python -m pip install --quiet uv; }
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable ".[dev]"
	touch $@
