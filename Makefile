# Each target sets up .venv first. To use the active environment instead, such as conda's:
#     make test VENV=
PYTHON ?= python3
VENV ?= .venv
RUN := $(if $(VENV),$(VENV)/bin/python,python) -m
# The file that says that an extra is installed.
with = $(if $(VENV),$(VENV)/.with-$(1))

.PHONY: lab test test-install lint notebooks setup setup-peers

lab: $(call with,present)  ## Open the course. Jupyter's flags go in ARGS.
	$(RUN) lmcourse lab $(ARGS)

test: setup  ## Unit tests, doctests and strict nbval. ARGS=tests skips the notebooks.
	$(RUN) pytest $(ARGS)

test-install: setup  ## Install a wheel and a git URL in a new environment, and use them.
	$(RUN) pytest tests/install $(ARGS)

lint: setup
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

notebooks: setup  ## Run the lessons and store their outputs: all, or those in ARGS.
	$(RUN) lmcourse refresh $(ARGS)

setup: $(call with,dev)

setup-peers: $(call with,peers)  ## kenlm and gensim, for the tests of the exports. Needs C++.

$(VENV)/.with-%: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("lmcourse needs Python 3.11 or newer. Name one, as in: make lab PYTHON=python3.12")'
	test -x $(VENV)/bin/pip || $(PYTHON) -m venv $(VENV)
	$(RUN) pip install --quiet -c constraints.txt -e '.[$*]'
	touch $@
