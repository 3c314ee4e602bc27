PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint test-browser docs bench

demo: $(VENV)/has-video
	$(BIN)/online-nn run iid-threshold
	$(BIN)/online-nn run worst-case --steps 10000
	$(BIN)/online-nn run weather

test: $(VENV)/has-dev
	$(BIN)/python -m pytest -n auto --dist worksteal

lint: $(VENV)/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy --strict online_nn

# These two also need Chromium, and the first needs npm.
test-browser: $(VENV)/has-browser
	npm install --no-package-lock --no-audit --no-fund --silent
	npx --no-install biome ci --error-on-warnings
	npx --no-install tsc
	$(BIN)/python -m pytest -n auto tests/browser

docs: $(VENV)/has-browser
	$(BIN)/python docs/generate.py
	PATH="$(abspath $(BIN)):$$PATH" python docs/illustrate.py

bench: $(VENV)/has-bench
	$(BIN)/python -m benchmarks

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
