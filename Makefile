# `make demo` needs only Python. `make test` adds R where micromamba, mamba or conda is on PATH.
PYTHON ?= python3
CONDA ?= $(shell command -v micromamba || command -v mamba || command -v conda)

ifeq ($(CONDA),)
TOOLS := .venv/.tools
RUN := PATH="$(CURDIR)/.venv/bin:$$PATH"
MODE := No conda tool is on PATH, so this run has no R of its own and checks against the recordings.
else
TOOLS := .conda/.tools
RUN := PATH="$(CURDIR)/.conda/bin:$$PATH" CONDA_PREFIX="$(CURDIR)/.conda" R_HOME="$(CURDIR)/.conda/lib/R" FDABRIDGE_REQUIRE_R=1
MODE := This run includes the live R tests.
endif

.PHONY: demo test

demo: .venv/.package
	.venv/bin/fdabridge demo

test: $(TOOLS)
	@echo "$(MODE)"
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports
	$(RUN) pytest -n auto --cov
	$(RUN) python -m validation --live
	@echo "All passed. $(MODE)"

.venv/.package: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet -e .
	touch $@

.venv/.tools: .venv/.package
	.venv/bin/python -m pip install --quiet -e ".[dev]"
	touch $@

.conda/.tools: environment.yml pyproject.toml
	rm -rf .conda
	"$(CONDA)" env create --quiet --yes --prefix "$(CURDIR)/.conda" --file environment.yml
	.conda/bin/python -m pip install --quiet -e ".[dev]"
	touch $@
