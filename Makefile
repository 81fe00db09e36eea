# Each target does its own set-up, given Python 3.11 to 3.13, Node.js and make.

# The first of the commands $(1) that is Python 3.N, with N among $(2).
first_python = $(firstword $(foreach name,$(1),$(shell \
	$(name) -c 'import sys; sys.exit(str(sys.version_info.minor) not in sys.argv)' $(2) 2>/dev/null && echo $(name))))
PYTHON ?= $(call first_python,python3 python3.13 python3.12 python3.11,11 12 13)
PYTHON313 ?= $(call first_python,python3.13 python3,13)

# Test processes. Each has an Azurite and a Centrifugo of its own, and often waits, so three fill two cores.
JOBS ?= 3

BIN := .venv/bin
PIP := -m pip install --disable-pip-version-check --progress-bar off
PIP_INSTALL := $(PIP) --quiet
REQUIREMENTS := pyproject.toml requirements.txt devkit/requirements.txt

# PyTorch is large, so the models have an environment of their own.
MODELS_ENV ?= .venv-models
MODELS ?= examples/models/moderation.toml

FORUM_PORT ?= 8000

.PHONY: dev dev-models forum bench chaos simulate fuzz test test-web test-python test-quick test-models lint web docs setup
.PHONY: tools python313 package lock run-dev run-forum early-azurite early-centrifugo

# On a new machine the stack's tools are installed while pip works, and the stack does not wait for Centrifugo.
ifneq ($(filter $(MAKECMDGOALS),dev forum),)
MAKEFLAGS += --jobs=4
endif

dev: run-dev early-azurite early-centrifugo

run-dev: .venv/.installed
	@$(BIN)/airlock dev --demo --no-logs $(ARGS)

forum: run-forum early-azurite early-centrifugo

run-forum: .venv/.installed web/node_modules/.package-lock.json
	@cd web && npm run build --silent --workspace client
	@$(BIN)/airlock dev --no-logs $(ARGS) \
		--allow-origin http://127.0.0.1:$(FORUM_PORT) --allow-origin http://localhost:$(FORUM_PORT) \
		--webhook http://127.0.0.1:$(FORUM_PORT)/airlock-events \
		-- $(BIN)/uvicorn --app-dir examples forum.app:app --port $(FORUM_PORT) --no-access-log

# `airlock dev` tries again after a failure, and says what is wrong.
early-azurite early-centrifugo: .venv/.bootstrapped
	@trap true INT; $(BIN)/python -m devkit.stack.tools $(@:early-%=%) 2>/dev/null || true

dev-models: $(MODELS_ENV)/.installed
	$(MODELS_ENV)/bin/airlock dev --models $(MODELS) $(ARGS)

test: test-web test-python

test-web: setup
	cd web && npm test

# The tests start many Python processes, and without cached bytecode each would compile the app again.
test-python: setup
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses $(JOBS) --dist loadgroup --no-loadscope-reorder $(ARGS)

test-quick: .venv/.installed-dev
	$(BIN)/pytest --numprocesses $(JOBS) -m quick $(ARGS)

test-models: .venv/.installed-dev tools $(MODELS_ENV)/.installed
	AIRLOCK_MODELS_PYTHON=$(abspath $(MODELS_ENV))/bin/python $(BIN)/pytest tests/models/end_to_end.py $(ARGS)

# One benchmark: make bench ARGS=latency
bench: .venv/.installed-dev tools
	@$(BIN)/python -m benchmarks $(ARGS)

# With no ARGS: the full fault run, and then a short one for each guard, with that guard broken.
chaos: .venv/.installed-dev tools
	$(BIN)/python -m chaos $(ARGS)
	$(if $(ARGS),,$(BIN)/python -m chaos --break)

# A million steps with faults, in memory: make simulate ARGS='--steps 50000 --seed 7 --processes 2'
simulate: .venv/.installed-dev
	$(BIN)/python -m tests.simulation $(ARGS)

# One parser, for ten minutes: make fuzz ARGS=jpeg
fuzz: .venv/.installed-dev
	@$(BIN)/python $(PIP_INSTALL) 'atheris>=3,<4'
	$(BIN)/python -m tests.fuzz $(ARGS)

lint: .venv/.installed-dev web/node_modules/.package-lock.json
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	cd web && npm run check

# The built web app is committed, in devkit/static, so only a change under web/ needs this.
web: web/node_modules/.package-lock.json
	cd web && npm run build

# Rewrites the tables of docs/reference that come from the code.
docs: .venv/.installed
	$(BIN)/python -m docs.generate

setup: .venv/.installed-dev web/node_modules/.package-lock.json tools python313

tools: .venv/.installed
	$(BIN)/python -m devkit.stack.tools

# The contract tests run the deployed package under Microsoft's worker library, on the Python that Azure has.
python313:
	@$(if $(PYTHON313),$(MAKE) --no-print-directory --silent package,\
		echo "No Python 3.13: the contract tests will be skipped.")

package: .venv-3.13/.installed
	.venv-3.13/bin/python -m devkit.package

# Run it after a change to requirements.txt, or to take newer releases.
lock: .venv-3.13/.installed
	.venv-3.13/bin/python -m devkit.package --lock

$(BIN)/python $(MODELS_ENV)/bin/python:
	$(if $(PYTHON),,$(error Airlock needs Python 3.11, 3.12 or 3.13. Install one, or name it with PYTHON=))
	$(PYTHON) -m venv $(@:/bin/python=)

# What devkit.stack.tools needs.
.venv/.bootstrapped: | $(BIN)/python
	@$(BIN)/python $(PIP_INSTALL) --constraint devkit/requirements.txt filelock 'httpx<1'
	@touch $@

.venv/.installed: $(REQUIREMENTS) | .venv/.bootstrapped
	@$(BIN)/python -m devkit.stack.progress "Python packages" $(BIN)/python $(PIP) --editable .
	@touch $@

.venv/.installed-dev: .venv/.installed
	$(BIN)/python $(PIP_INSTALL) --editable '.[dev]'
	@touch $@

$(MODELS_ENV)/.installed: $(REQUIREMENTS) | $(MODELS_ENV)/bin/python
	$(MODELS_ENV)/bin/python $(PIP_INSTALL) --editable '.[models]'
	@touch $@

.venv-3.13/.installed:
	$(if $(PYTHON313),,$(error The package needs Python 3.13. Install it, or name it with PYTHON313=))
	$(PYTHON313) -m venv .venv-3.13
	.venv-3.13/bin/python $(PIP_INSTALL) --no-deps azure-functions-runtime
	@touch $@

web/node_modules/.package-lock.json: web/package-lock.json
	$(if $(shell command -v npm),,$(error Airlock needs Node.js 20 or later, with npm: see https://nodejs.org))
	cd web && npm ci --no-audit --no-fund
	@touch $@
