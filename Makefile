PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-versions lint quality bench

demo: .venv/base
	$(BIN)/ncd classify --train docs/examples/train.tsv --columns label,confidence,text < docs/examples/test.txt

test: .venv/dev
	$(BIN)/pytest -n 2
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -n 2 -m kernels

# The tests on the lowest versions that pyproject.toml allows, and on the newest Python.
NEWEST_PYTHON ?= 3.15
test-versions: .venv/dev
	$(BIN)/uv venv -q --clear --python $(BIN)/python build/lowest
	$(BIN)/uv pip install -q --python build/lowest --resolution lowest-direct -e ".[all,test]"
	build/lowest/bin/pytest -n 2
	$(BIN)/uv venv -q --clear --python $(NEWEST_PYTHON) build/newest
	$(BIN)/uv pip install -q --python build/newest -e ".[all,test]"
	build/newest/bin/pytest -n 2

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Fails if a figure on the public data is worse than its floor in tests/quality/floors.py.
quality: .venv/dev
	PYTHONPATH=tests/bench $(BIN)/python tests/quality/check.py --data "$(DATA)" $(ONLY)

# Times an installed copy. npc-gzip pins an old numpy that it does not need.
bench:
	$(PYTHON) -m venv build/bench
	build/bench/bin/pip install -q ".[bench]"
	build/bench/bin/pip install -q --no-deps npc-gzip
	build/bench/bin/python tests/bench/run.py --data "$(DATA)" $(ONLY)

.venv/base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

.venv/dev: .venv/base
	$(BIN)/pip install -q -e ".[dev]"
	touch $@
