PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: laptop test test-slow test-gpu test-wheel lint lock

# What is left out is said last, where it is read.
laptop: $(READY)
	@problem=$$($(BIN)/python -c 'from hrbench.graders.code.sandbox import sandbox_problem as p; print(p() or "")') || exit; \
	$(BIN)/hrbench run --study laptop $${problem:+--datasets mini_math,mini_hard}; status=$$?; \
	[ -z "$$problem" ] || printf '%s\n' "The code problems (mini_code) were left out, since generated code cannot be run here." "$$problem"; \
	exit $$status

test: $(READY)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

test-slow: $(READY)
	$(BIN)/pytest -m slow --numprocesses auto --maxprocesses 4 --dist worksteal

# A skipped test names what this machine could not try.
test-gpu: $(READY)
	if nvidia-smi -L >/dev/null 2>&1; then $(BIN)/pip install --quiet --constraint requirements.lock --editable '.[vllm]'; fi
	$(BIN)/pytest -m slow --verbose tests/gpu

test-wheel: $(READY)
	$(BIN)/pytest -m slow tests/test_wheel.py

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint --config study=laptop

# All extras at once, since vLLM caps packages that the others share. Versions only, so that the lock serves
# any index, and any build of torch. A pin that still fits stays. Some caps hold only from Python 3.12 on,
# so run `make test-wheel` afterwards.
lock: $(READY)
	$(BIN)/uv pip compile --quiet --all-extras --python-version 3.11 --no-annotate --no-header \
		--output-file requirements.lock pyproject.toml

$(READY): pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("hrbench needs Python 3.11 or later. Name one with PYTHON=.")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[local,dev]'
	touch $@
