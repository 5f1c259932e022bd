PYTHON ?= $(shell command -v python3.11 || command -v python3)
CORES ?= 8
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: run install test lint benchmark

run: install
	.venv/bin/snakemake --cores $(CORES)

install: .venv/installed

test: .venv/installed-dev
	.venv/bin/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed-dev
	.venv/bin/ruff check . .ci
	.venv/bin/ruff format --check . .ci
	.venv/bin/mypy
	.venv/bin/snakefmt --check Snakefile workflow
	.venv/bin/python .ci/lint_workflow.py

benchmark: .venv/installed-dev
	.venv/bin/python -m benchmarks

.venv/bin/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | .venv/bin/pip
	.venv/bin/pip install --quiet -c constraints.txt -e .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | .venv/bin/pip
	.venv/bin/pip install --quiet -c constraints.txt -e '.[dev,paper]'
	touch $@ .venv/installed
