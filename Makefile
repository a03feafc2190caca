# Each target first installs what it needs into .venv.
PYTHON ?= $(if $(shell command -v python3.11),python3.11,python3)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile -c constraints.txt -e
# pip compiles on one core, and the libraries' own tests too. As with pip, a file that does not compile is no failure.
COMPILE := $(BIN)/python -W ignore -m compileall -qq -j0 -x /tests/ .venv/lib || true

.PHONY: demo quick test lint bench docs

demo: .venv/installed
	$(BIN)/roundcrawl demo

# For use between edits: the tests that need no store, and one real crawl.
quick: .venv/installed-dev
	$(BIN)/pytest -q -n 2 --dist loadfile tests/cli/test_crawl.py::test_the_demo_is_not_mixed_up_with_a_later_crawl \
		$(addprefix tests/,web settings policy extract net)

# Tests start many processes, and where Python may not write bytecode each would compile the source again.
test: .venv/installed-dev
	@$(BIN)/python -m compileall -q roundcrawl crawl_assets crawl_cli resources sensors
	$(BIN)/pytest -n 4 --dist loadfile --no-loadscope-reorder

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-bench
	$(BIN)/python -m benchmarks.versus_scrapy

docs: .venv/installed-dev
	$(BIN)/python -m tests.reference

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing roundcrawl into .venv, which takes a minute or two"
	@$(INSTALL) .
	@$(COMPILE)
	@touch $@

.venv/installed-%: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing roundcrawl[$*] into .venv, which takes a minute or two"
	@$(INSTALL) ".[$*]"
	@$(COMPILE)
	@touch $@ .venv/installed
