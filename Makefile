# Every target sets up .venv for itself. PYTHON must be 3.11 or later.
PYTHON ?= python3
SHELL := bash
.SHELLFLAGS := -o pipefail -ec
VENV := .venv
CONSTRAINTS := constraints.txt
export PATH := $(abspath $(VENV))/bin:$(PATH)
BIN := $(VENV)/bin
READY := $(VENV)/ready
# The tests run one process a core, so each gets one thread.
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1

.PHONY: run setup test test-lowest lint notebooks pytest export bench results site serve

# make run [DATASET=ciciomt] [DATA_DIR=folder] [ARGS="--seeds 2"]
run: $(READY)
	$(BIN)/domgen run $(or $(DATASET),synthetic --quick) $(if $(DATA_DIR),--data-dir "$(DATA_DIR)") $(ARGS)

setup: $(READY)

$(READY): settings.ini $(CONSTRAINTS)
	@test -x $(BIN)/python || $(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "domgen needs Python 3.11 or later: try make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet -c $(CONSTRAINTS) -e '.[notebook,cluster,dev]'
	touch $@

test: lint notebooks pytest

# make test-lowest [LOWEST=folder]: the tests in a second environment, where each ">=" of
# settings.ini is "==". The pins of constraints.txt hold for the packages that have no such bound.
LOWEST := .venv/lowest
test-lowest:
	mkdir -p $(LOWEST)
	{ grep -oE '[[:alnum:]_-]+>=[0-9.]+' settings.ini | sed 's/>=/==/'; grep -v '^#' constraints.txt; } \
	  | awk -F == '!seen[$$1]++' > $(LOWEST)/pins.txt
	$(MAKE) --keep-going notebooks pytest VENV=$(LOWEST) CONSTRAINTS=$(LOWEST)/pins.txt

lint: $(READY)
	$(BIN)/python -m tools.check_export
	$(BIN)/ruff check .
	$(BIN)/ruff format --check --quiet .
	$(BIN)/ruff check --isolated --select F domgen
	$(BIN)/mypy

# nbdev_test succeeds when it finds nothing to run, so the notebooks that ran are counted.
notebooks: $(READY)
	$(ONE_THREAD) MPLBACKEND=agg DOMGEN_CACHE="$(abspath $(VENV))/cache" $(BIN)/nbdev_test --timing </dev/null \
	  | awk '/ secs$$/ { n++; next } { print } END { print n + 0, "notebooks ran"; exit !n }'

pytest: $(READY)
	$(ONE_THREAD) $(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal </dev/null

export: $(READY)
	$(BIN)/nbdev_clean --clear_all --fname 'nbs/[!r]*'
	$(BIN)/nbdev_export
	cp nbs/study/report/templates/* domgen/templates/

# make bench [TOPICS="information training"] [ARGS=--save]
bench: $(READY)
	$(BIN)/python -m benchmarks $(ARGS) $(TOPICS) </dev/null

# make results [DATASET="dsa mi_gap"]: every data set below DOMGEN_DATA and every experiment,
# unless some are named
results: $(READY)
	$(BIN)/python -m tools.results $(DATASET) </dev/null

site: $(READY)
	$(BIN)/python -m tools.site $(ARGS) </dev/null

serve: $(READY)
	$(BIN)/python -m http.server --bind 127.0.0.1 --directory _docs 8000
