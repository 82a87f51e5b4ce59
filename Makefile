PYTHON ?= python3
CORES ?= 8
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: run test lint format schema benchmark test-slurm neural

run: .venv/run
	@$(BIN)/derivbench run --cores $(CORES) $(ARGS)

test: .venv/dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 8 $(ARGS)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

format: .venv/dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	$(BIN)/snakefmt Snakefile workflow

schema: .venv/run
	$(BIN)/python -c "import json; from derivbench.config.project import Config; \
		print(json.dumps(Config.model_json_schema(), indent=1))" > workflow/schemas/config.schema.json

benchmark: .venv/dev
	$(BIN)/python benchmarks/peers.py $(ARGS)

test-slurm: .venv/dev
	$(BIN)/pytest -s tests/pipeline/slurm_check.py

neural: .venv/neural

$(BIN)/python:
	@$(PYTHON) -c "import sys; sys.exit(sys.version_info < (3, 11) and \
		'derivbench needs Python 3.11 or newer: make PYTHON=python3.11')"
	$(PYTHON) -m venv .venv

.venv/run: envs/requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -r envs/requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	$(BIN)/python -m compileall -q src
	touch $@

.venv/dev .venv/neural: .venv/%: envs/%.txt .venv/run
	$(BIN)/python -m pip install --quiet -r envs/requirements.txt -r $<
	touch $@
