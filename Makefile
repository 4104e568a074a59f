PYTHON ?= python3
BIN := .venv/bin
LOCK := $(BIN)/uv pip compile pyproject.toml --quiet --universal --upgrade --no-header --no-annotate
PREPARE := $(BIN)/python -m components.browser_python.assets

.PHONY: run prepare check-pack test test-live walk check wheels bench requirements

# The app neither waits for the browser's files, nor fails without them.
run: .venv/requirements.done
	$(PREPARE) >/dev/null 2>&1 &
	$(BIN)/streamlit run app.py

# Downloads the editor and the browser's Python, for a room with no internet.
prepare: .venv/requirements.done
	$(PREPARE)

# Validates a pack, and runs its project: make check-pack PACK=pharmacy
check-pack: .venv/requirements.done
	$(BIN)/python -m components.check_command "$(PACK)"

# Three workers keep two cores busy, because browser tests spend part of their time waiting.
test: .venv/requirements-dev.done
	-$(PREPARE)
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder

# On the model that the environment or .env names, as for the app. See docs/settings.md.
test-live: .venv/requirements-dev.done
	$(BIN)/pytest -m live -s tests/live

# Long random walks in Chromium. For other seeds: make walk WALK_SEEDS="7 8" WALK_STEPS=500
WALK_SEEDS ?= 2 3 4
WALK_STEPS ?= 150
walk: .venv/requirements-dev.done
	WALK_SEEDS="$(WALK_SEEDS)" WALK_STEPS=$(WALK_STEPS) $(BIN)/pytest -n 2 tests/e2e/test_random_walk.py

check: .venv/requirements-dev.done
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Checks that every pinned package has a wheel for each system, so that no user needs a compiler.
wheels: .venv/requirements-dev.done
	@for system in linux macos windows; do \
	  echo "Wheels for $$system"; \
	  $(BIN)/uv pip install --quiet --dry-run --only-binary :all: --target .venv/empty \
	    --python-platform $$system --requirement requirements.txt || exit 1; \
	done

bench: .venv/requirements-dev.done
	$(BIN)/python -m benchmarks $(ONLY)

# Pins the latest release of each dependency in pyproject.toml.
requirements: .venv/requirements-dev.done
	$(LOCK) --output-file requirements.txt
	$(LOCK) --extra dev --constraints requirements.txt --output-file requirements-dev.txt
	$(BIN)/python -m components.browser_python.assets.update_lock

.venv/%.done: %.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --requirement $<
	touch $@

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("Python 3.15 or later is needed: make PYTHON=python3.15 ..." if sys.version_info < (3, 15) else 0)'
	$(PYTHON) -m venv .venv
