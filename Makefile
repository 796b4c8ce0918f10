PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench

demo: .venv/base
	$(BIN)/ncd classify --train docs/examples/train.tsv --columns label,confidence,text < docs/examples/test.txt

test: .venv/dev
	$(BIN)/pytest -n 2

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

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
