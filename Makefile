# Each target sets up .venv first. To use the active environment instead, such as conda's:
#     make test VENV=
PYTHON ?= python3
VENV ?= .venv
RUN := $(if $(VENV),$(VENV)/bin/python,python) -m
READY := $(if $(VENV),$(VENV)/.installed)

.PHONY: lab test lint notebooks setup

lab: setup  ## Open the course. Jupyter's flags go in ARGS.
	$(RUN) lmcourse lab $(ARGS)

test: setup  ## Unit tests, doctests and strict nbval. ARGS=tests skips the notebooks.
	$(RUN) pytest $(ARGS)

lint: setup
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

notebooks: setup  ## Run the lessons and store their outputs: all, or those in ARGS.
	$(RUN) lmcourse refresh $(ARGS)

setup: $(READY)

$(VENV)/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("lmcourse needs Python 3.11 or newer. Name one, as in: make lab PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)
	$(RUN) pip install --quiet -c constraints.txt -e '.[dev]'
	touch $@
