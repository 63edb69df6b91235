PYTHON ?= python3
NEWEST_PYTHON ?= python3.13
CORES ?= all
EXTRAS ?= excel,onnx,parquet,slurm
BIN := .venv/bin
SNAKEMAKE := $(BIN)/snakemake --cores $(CORES)
TEST_TOOLS := cloudpickle grimp markdown-it-py onnx playwright pytest pytest-xdist

.PHONY: install demo run audit scoreboard-encoders test lint docs snapshot tutorials bench bench-run bench-growth
.PHONY: test-versions test-lowest test-newest

install: .venv/installed

demo: .venv/installed
	$(BIN)/mlregret run synthetic diff --cores $(CORES) --config 'datasets=[independent,dependent,xor]'
	@echo "The tables are in results/tables, and Figure 1 is results/figures/figure1.png"

run: .venv/installed
	$(BIN)/mlregret run all diff --cores $(CORES)
	@echo "Open results/report.html"

audit: .venv/installed
	$(BIN)/mlregret run audit --cores $(CORES)

scoreboard-encoders: .venv/encoders-installed
	$(SNAKEMAKE) scoreboard --configfile config/encoders.yaml
	$(BIN)/python -m benchmarks.few_rows_of_text

test: .venv/dev-installed
	$(BIN)/pytest -n 2 --dist loadgroup $(ARGS)

# The tests at both ends of the versions that pyproject.toml allows.
test-versions: test-lowest test-newest

test-lowest test-newest: test-%: build/%/installed
	NUMBA_CACHE_DIR="$(CURDIR)/build/$*/numba" build/$*/bin/pytest -n 2 --dist loadgroup $(ARGS)

lint: .venv/dev-installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check Snakefile workflow
	$(SNAKEMAKE) --lint

# The manual as a site that needs no network. A broken link or anchor fails the build.
docs: .venv/dev-installed
	rm -rf build/site
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs/site \
	  --doctree-dir build/doctrees . build/site
	@echo "Open build/site/index.html"

# Rewrites the output that the README, tutorials and how-to pages quote, and the tutorials' pictures.
tutorials: run .venv/dev-installed
	MLREGRET_REWRITE_PAGES=1 $(BIN)/pytest tests/project/test_tutorials.py

# Rewrites the generated pages and pictures under docs/, and the README's headline. Needs Chromium.
snapshot: audit .venv/dev-installed
	$(BIN)/python docs/snapshot.py

bench: .venv/installed
	$(BIN)/python -m benchmarks $(ARGS)

bench-run: .venv/installed
	$(BIN)/python -m benchmarks --only paper_two_cores

bench-growth: .venv/installed
	$(BIN)/python -m benchmarks --only br_svm_rows,joint_rows,joint_rows_memory,joint_labels,joint_labels_memory

.venv/installed: envs/requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r envs/requirements.txt
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

.venv/encoders-installed: .venv/installed envs/requirements-encoders.txt
	$(BIN)/pip install --quiet -r envs/requirements-encoders.txt
	touch $@

.venv/dev-installed: .venv/installed envs/requirements-dev.txt
	$(BIN)/pip install --quiet -r envs/requirements-dev.txt
	touch $@

# Each "name>=1.2" in pyproject.toml becomes the constraint name==1.2.
build/lowest/installed: pyproject.toml
	$(PYTHON) -m venv --clear $(@D)
	grep -oE '"[a-z][^"]*>=[0-9.]+' $< | sed -E 's/"|\[.*\]//g; s/>=/==/' > $(@D)/bounds.txt
	$(@D)/bin/pip install --quiet --constraint $(@D)/bounds.txt --editable '.[$(EXTRAS)]' $(TEST_TOOLS)
	touch $@

build/newest/installed: pyproject.toml
	$(NEWEST_PYTHON) -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --editable '.[$(EXTRAS)]' $(TEST_TOOLS)
	touch $@
