# Each target sets up .venv first, if it needs to.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
# More for pip to install, such as PINS="torch==2.14.1 torchvision==0.29.1".
PINS ?=

.PHONY: demo test lint

demo: $(VENV)/.installed
	$(BIN)/mmf_run config=projects/hfn/configs/demo.yaml

test: $(VENV)/.installed
	OMP_WAIT_POLICY=passive $(BIN)/python -m pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: $(VENV)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(VENV)/.installed: pyproject.toml setup.py
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[dev]" $(PINS)
	touch $@
