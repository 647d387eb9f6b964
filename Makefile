# Needs only Python 3.11 or newer. Packages go in .venv, and the real binaries in the user's cache.
PYTHON ?= python3
# Most of the suite's time is spent waiting on the AWS provider's own sleeps.
WORKERS ?= $(shell $(PYTHON) -c 'import os; print(min(16, 3 * os.cpu_count()))')
PYTEST = .venv/bin/pytest -n $(WORKERS) --maxschedchunk 1
INSTALL = .venv/bin/python -m pip install --quiet --no-compile --constraint constraints.txt
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)
# Or every test process compiles the source anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: test test-all quick lint coverage docs picture hooks constraints demo demo-ec2 demo-cutover bench tools

test: tools
	$(PYTEST) -m 'not thorough' $(ARGS)

test-all: tools
	$(PYTEST) $(ARGS)

quick: .venv/dev
	.venv/bin/pytest -n auto -m 'not real' $(ARGS)

lint: .venv/dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy src scripts
	.venv/bin/lint-imports

coverage: tools .venv/group-coverage
	rm -rf .coverage
	.venv/bin/coverage run -m pytest -n $(WORKERS) --maxschedchunk 1 -m 'not thorough' $(ARGS)
	.venv/bin/coverage combine --quiet
	.venv/bin/coverage html --quiet
	.venv/bin/coverage report

docs: .venv/group-docs
	.venv/bin/python scripts/rules_page.py
	.venv/bin/mkdocs build --strict

picture: .venv/dev
	.venv/bin/python scripts/picture.py

hooks: .venv/dev .venv/group-hooks
	.venv/bin/pre-commit install

# One file for every supported Python and system. It installs uv alone, as the old pins may no longer fit.
UPGRADE ?= --upgrade
constraints: | .venv/bin/python
	$(INSTALL) uv
	.venv/bin/uv pip compile --quiet --universal --python-version 3.11 $(UPGRADE) --no-annotate \
		--custom-compile-command 'make constraints' --output-file constraints.txt pyproject.toml \
		--all-extras --group dev --group constraints --group coverage --group docs --group hooks

demo: .venv/base
	.venv/bin/trueup sandbox examples/white-label -- sh demo.sh

demo-ec2: .venv/dev
	tools=$$(.venv/bin/python scripts/tools.py current) && .venv/bin/trueup sandbox examples/ec2 -- \
		env TF_CLI_ARGS_init="-plugin-dir='$$tools/current/terraform-plugins'" sh demo.sh

demo-cutover: .venv/dev
	tools=$$(.venv/bin/python scripts/tools.py current named) && \
		PATH="$$tools/current/bin:$$tools/named:$$PATH" \
		.venv/bin/python examples/cutover/demo.py --plugin-dir "$$tools/current/terraform-plugins"

bench: tools bench/.venv/installed
	.venv/bin/python -m bench.run $(ARGS)

bench/.venv/installed: bench/requirements.txt | .venv/bin/python
	.venv/bin/python -m venv bench/.venv
	bench/.venv/bin/python -m pip install --quiet --requirement $<
	touch $@

tools: .venv/dev
	.venv/bin/python scripts/tools.py

.venv/bin/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Needs Python 3.11 or newer: make PYTHON=...")'
	$(PYTHON) -m venv .venv

# pip reads dependency groups from 25.1 on.
.venv/base: pyproject.toml constraints.txt | .venv/bin/python
	.venv/bin/python -m pip --version >/dev/null 2>&1 || .venv/bin/python -m ensurepip
	.venv/bin/python -m pip install --quiet 'pip>=25.1'
	$(INSTALL) --editable '.[sandbox]'
	touch $@

.venv/dev: .venv/base
	$(INSTALL) --group dev
	touch $@

.venv/group-%: .venv/base
	$(INSTALL) --group $*
	touch $@
