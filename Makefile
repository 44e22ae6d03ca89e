PYTHON ?= python3
CORES ?= all
BIN := .venv/bin
UV := .uv/bin/uv
# uv writes no bytecode by default, and a read-only install would then recompile in every job.
INSTALL := $(UV) pip install --quiet --compile-bytecode

# The benchmarks need the survey files, and take their data and models from the `public` run.
DATA ?= resources/downloads
PUBLIC = --configfile config/public.yaml \
	$(if $(filter-out resources/downloads,$(DATA)),--config mirror=$(DATA))
BENCH := results/bench
PEERS := .venv/peers/bin/python

.PHONY: run test test-quick test-slurm lint pins cuda public results bench bench-training peers

run: .venv/installed
	$(BIN)/snakemake --cores $(CORES) --rerun-incomplete

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

test-quick: .venv/installed-dev
	$(BIN)/pytest -m "not slow and not slurm"

# Needs root on Debian: it installs Slurm, and starts it on loopback.
test-slurm: .venv/installed-dev
	$(BIN)/pytest -m slurm

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow/rules
	$(BIN)/snakemake --lint
	$(BIN)/snakemake --lint --configfile config/public.yaml

pins: $(UV)
	$(UV) pip compile --quiet --upgrade --no-header --no-annotate pyproject.toml \
		--output-file envs/requirements.txt
	$(UV) pip compile --quiet --upgrade --no-header --no-annotate pyproject.toml --extra dev \
		--constraint envs/requirements.txt --output-file envs/requirements-dev.txt
	pins=$$($(UV) pip compile --no-header --no-annotate pyproject.toml --extra cuda \
		--constraint envs/requirements.txt --python-platform x86_64-manylinux_2_28) \
		&& echo "$$pins" | grep -vxFf envs/requirements.txt > envs/requirements-cuda.txt
	$(PYTHON) -I workflow/src/zcast/workflow/environments.py

# NVIDIA's libraries for the pinned TensorFlow. Linux only.
cuda: .venv/installed
	$(INSTALL) --python $(BIN)/python --requirement envs/requirements-cuda.txt

public: .venv/installed
	$(BIN)/snakemake --cores $(CORES) $(PUBLIC)

results: .venv/installed
	$(BIN)/snakemake results_page --cores $(CORES) $(PUBLIC)
	cp $(addprefix results/public/,results.md metrics.csv figures/galaxies/predictions.png) docs/
	$(BIN)/python -m zcast.report.manual

bench: public .venv/installed-dev .venv/peers/installed
	$(BIN)/python tests/benchmarks/speed.py results/public $(DATA) $(BENCH) $(PEERS) $(CASES)

bench-training: public
	$(BIN)/python tests/benchmarks/training.py results/public $(BENCH)

peers: .venv/installed .venv/peers/installed
	$(BIN)/python tests/benchmarks/peers.py $(DATA) $(BENCH) $(PEERS)
	$(BIN)/python -m zcast.report.manual

# Any Python can install uv, which then finds or downloads the one in .python-version.
$(UV):
	$(PYTHON) -m venv .uv
	.uv/bin/pip install --quiet uv

.venv/created: .python-version | $(UV)
	$(UV) venv --quiet --clear --seed .venv
	touch $@

.venv/installed: envs/requirements.txt pyproject.toml .venv/created | $(UV)
	$(INSTALL) --python $(BIN)/python --requirement envs/requirements.txt --editable .
	touch $@

.venv/installed-dev: envs/requirements-dev.txt .venv/installed | $(UV)
	$(INSTALL) --python $(BIN)/python --requirement envs/requirements-dev.txt
	touch $@

# RAIL brings many more packages, so it has an environment of its own.
.venv/peers/installed: .venv/created | $(UV)
	$(UV) venv --quiet --clear .venv/peers
	$(INSTALL) --python $(PEERS) pz-rail-flexzboost==2.0.3
	touch $@
