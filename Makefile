# Each target sets up .venv first. To use the active environment instead, such as conda's:
#     make test VENV=
PYTHON ?= python3
VENV ?= .venv
# Where Linux with no NVIDIA GPU gets PyTorch, without gigabytes of CUDA. Empty means PyPI.
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu
RUN := $(if $(VENV),$(VENV)/bin/python,python) -m
PYTEST := $(RUN) pytest -n auto
# The file that says that an extra is installed. "base" stands for the package with none.
with = $(if $(VENV),$(VENV)/.with-$(1))

.PHONY: lab quick test test-browser test-install lint notebooks setup setup-peers

lab: $(call with,base)  ## Open the course. Jupyter's flags go in ARGS.
	$(RUN) lmcourse lab $(ARGS)

quick: setup  ## The tests for the inner loop.
	$(PYTEST) -q -m "not slow" tests lmcourse $(ARGS)

test: setup  ## Unit tests, doctests and strict nbval. ARGS=tests skips the notebooks.
	$(PYTEST) $(ARGS)

test-browser: setup  ## JupyterLab, the site and the marking pages, in Chromium.
	$(PYTEST) tests/browser --also=browser $(ARGS)

test-install: setup  ## Install a wheel and a git URL in a new environment, and use them.
	$(RUN) pytest tests/install --also=install $(ARGS)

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
	@if [ -n "$(TORCH_INDEX)" ] && [ "$$(uname)" = Linux ] && ! nvidia-smi > /dev/null 2>&1; then \
		echo "Fetching PyTorch's CPU build."; \
		$(RUN) pip install --quiet --no-deps --retries 1 -c constraints.txt --index-url $(TORCH_INDEX) torch \
			2> /dev/null || echo "$(TORCH_INDEX) did not have it, so pip's usual build is used."; \
	fi
	$(RUN) pip install --quiet -c constraints.txt -e '.$(if $(filter base,$*),,[$*])'
	touch $@
