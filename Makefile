PYTHON ?= python3
BIN := .venv/bin
FREQTRADE_ENV := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/bardo-ci/freqtrade
FIREFOX_DRIVER := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/bardo-ci/playwright-firefox
# The tests start many processes, and each would compile the project anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test suite test-slow test-firefox test-freqtrade pictures lint format lock

install: .venv/.installed

.venv/.installed: pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Bardo needs Python 3.11 or newer: run make with PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock --editable .
	touch $@

.venv/.dev: .venv/.installed
	$(BIN)/pip install --quiet --requirement requirements.lock
	touch $@

demo: install
	$(BIN)/bardo demo

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Side by side, since the linters alone would leave a core idle. Either one fails it.
test: .venv/.dev
	@$(MAKE) --no-print-directory --jobs 2 lint suite

suite: .venv/.dev
	$(BIN)/pytest --numprocesses 4 --dist worksteal --ignore tests/real_freqtrade -m "not slow" $(PYTEST_FLAGS)

# Drills against real processes, databases and browsers.
test-slow: .venv/.dev
	$(BIN)/pytest --numprocesses 3 --dist worksteal --ignore tests/real_freqtrade -m slow $(PYTEST_FLAGS)

# The web door's browser tests again, in Firefox. Playwright 1.66 sends a command that Firefox ESR lacks.
test-firefox: .venv/.dev
	test -d $(FIREFOX_DRIVER)/playwright || $(BIN)/pip install --quiet --target $(FIREFOX_DRIVER) playwright==1.64.1
	PYTHONPATH=$(FIREFOX_DRIVER) TEST_BROWSER=firefox $(BIN)/pytest --numprocesses 2 tests/service/doors/web -m slow $(PYTEST_FLAGS)

# Against real freqtrade, in an environment of its own (800 MB). These tests mostly wait, so three run at once.
test-freqtrade: .venv/.dev
	test -x $(FREQTRADE_ENV)/bin/pip || $(PYTHON) -m venv $(FREQTRADE_ENV)
	$(FREQTRADE_ENV)/bin/pip install --quiet --requirement tests/real_freqtrade/requirements.txt
	$(BIN)/pytest --numprocesses 3 --dist worksteal tests/real_freqtrade $(PYTEST_FLAGS)

# Renews the stored text of every screen, in tests/app/pictures.
pictures: .venv/.dev
	$(BIN)/pytest --quiet tests/app/test_pictures.py --renew-pictures

format: .venv/.dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

# Needs uv. The lock holds names and versions only, so it installs from any index.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header --no-annotate \
		--output-file requirements.lock pyproject.toml
