PYTHON ?= $(shell command -v python3.11 || command -v python3.12 || command -v python3.13 || echo python3)
# Found before .venv goes on the PATH, where it would answer to any name.
ASKED := $(shell command -v $(PYTHON))
CORES ?= 8
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: run install test lint benchmark platform

run: install
	.venv/bin/snakemake --cores $(CORES)

install: .venv/installed

test: .venv/installed-dev
	.venv/bin/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed-dev
	.venv/bin/ruff check . .ci
	.venv/bin/ruff format --check . .ci
	.venv/bin/mypy
	.venv/bin/lint-imports --no-cache
	.venv/bin/snakefmt --check Snakefile workflow
	.venv/bin/python .ci/lint_workflow.py

benchmark: .venv/installed-dev
	.venv/bin/python -m benchmarks

# A .venv that is there is used, unless its Python is unsupported or not the one asked for.
RELEASE = -c 'import sys; print(sys.version_info[:2])'
platform:
ifeq ($(wildcard .venv/pyvenv.cfg),)
	@$(PYTHON) -I src/memorability/core/platforms.py
else
	@.venv/bin/python -I src/memorability/core/platforms.py \
	&& [ "$(origin PYTHON)" = file -o "$$($(ASKED) $(RELEASE))" = "$$(.venv/bin/python $(RELEASE))" ] \
	|| { echo "error: .venv holds another Python. Run 'rm -r .venv', then make again." >&2; exit 1; }
endif

.venv/bin/pip: | platform
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | .venv/bin/pip
	.venv/bin/pip install --quiet -c constraints.txt -e .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | .venv/bin/pip
	.venv/bin/pip install --quiet -c constraints.txt -e '.[dev,paper]'
	touch $@ .venv/installed
