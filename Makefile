PYTHON ?= python3
EVENTS ?= 1000000
SEED ?= 0
WAIT_SECONDS ?= 600
BIN := .venv/bin
INSTALLED := .venv/installed
COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate

.PHONY: fleet bench e2e soak demo dashboard test lint generate lock

demo: $(INSTALLED)
	@$(BIN)/python -m tests.demo

dashboard: $(INSTALLED)
	@$(BIN)/python -m tests.demo --stay

# With no bytecode cache, each worker spends half a minute on compiling the libraries.
test: $(INSTALLED) tests/node_modules
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -q -n auto --dist worksteal

bench: $(INSTALLED)
	$(BIN)/python -m tests.bench

fleet: $(INSTALLED)
	$(BIN)/python -m tests.bench.fleet --seed $(SEED)

soak: $(INSTALLED)
	$(BIN)/python -m tests.faults.soak $(EVENTS) $(SEED)

# Only the command line counts: a KUBECONFIG that happens to be exported may be production's.
given = $(if $(filter command line,$(origin $(1))),$($(1)))

e2e: $(INSTALLED)
	@$(BIN)/python -m tests.e2e --image='$(call given,IMAGE)' --kubeconfig='$(call given,KUBECONFIG)' \
		--wait-seconds='$(WAIT_SECONDS)'

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# Rewrites the files that are made from the models.
generate: $(INSTALLED)
	$(BIN)/python -m tools.generate
	PATH="$(CURDIR)/.tools/bin:$$PATH" $(BIN)/python -m tools.manifests

lock:
	$(COMPILE) pyproject.toml --output-file requirements/runtime.txt
	$(COMPILE) pyproject.toml --extra dev --constraints requirements/runtime.txt --output-file requirements/dev.txt

$(INSTALLED): pyproject.toml requirements/dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements/dev.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --requirements requirements/dev.txt --editable .
	@touch $@

# GitHub's API descriptions, recorded webhooks and axe-core. Without npm, the tests that read them skip.
tests/node_modules: tests/package.json
	@if command -v npm >/dev/null; then \
		npm install --prefix tests --no-package-lock --ignore-scripts --no-audit --no-fund && touch $@; \
	fi
