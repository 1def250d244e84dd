# Each target installs its dependencies into a virtual environment. `make help` lists the targets.

PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= python$(PYTHON_VERSION)
# The latest Python, for which LiteRT has no build.
LATEST_VERSION := 3.15
LATEST_PYTHON ?= python$(LATEST_VERSION)
BIN := .venv/bin
PIP_INSTALL := -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
IMAGE ?= tests/data/astronaut.jpg

# Paths are passed through the environment, so that neither make nor the shell expands them.
override MODEL := $(value MODEL)
override IMAGE := $(value IMAGE)
override FIRMWARE := $(value FIRMWARE)
override PORT := $(value PORT)
export MODEL IMAGE FIRMWARE PORT
BOARD = $(if $(FIRMWARE),--firmware "$$FIRMWARE",$(if $(PORT),--port "$$PORT",\
	$(error pass FIRMWARE=firmware.elf for the emulated board, or PORT=... for a camera)))

.PHONY: help demo test test-latest test-ulab test-device lint bench bench-desktop accuracy sizes bundle deploy clean

help:
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' Makefile | awk -F'|' '{ printf "make %-14s %s\n", $$1, $$2 }'

# $(call create_venv,interpreter,version,directory)
create_venv = $(if $(filter $2.%,$(shell $1 --version 2>/dev/null)),$1 -m venv --clear $3,\
	$(error $1 is missing or is not Python $2: install it from python.org, or with `uv python install $2`))

.venv/installed: pyproject.toml constraints.txt .python-version
	$(call create_venv,$(PYTHON),$(PYTHON_VERSION),.venv)
	$(BIN)/python $(PIP_INSTALL) --editable .
	@touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/python $(PIP_INSTALL) --editable '.[dev]'
	@touch $@

build/venv-latest/installed: pyproject.toml constraints.txt
	$(call create_venv,$(LATEST_PYTHON),$(LATEST_VERSION),$(@D))
	$(@D)/bin/python $(PIP_INSTALL) --editable '.[test]'
	@touch $@

demo: .venv/installed ## decode a recording, or with MODEL= and IMAGE= run a model
	@$(if $(MODEL),$(BIN)/yolocam detect --threshold 0.4 --output build/demo -- "$$MODEL" "$$IMAGE",\
		$(BIN)/python scripts/demo.py)

test: .venv/installed-dev ## all tests, on CPython
	$(BIN)/pytest

test-latest: build/venv-latest/installed ## the tests that need no LiteRT, on the latest Python
	$(<D)/bin/pytest tests/portable tests/cli/test_without_litert.py \
		--ignore tests/portable/images/test_images_model.py

test-ulab: .venv/installed-dev ## the portable tests, on ulab in WebAssembly; needs Node.js
	$(BIN)/python scripts/test_ulab.py

test-device: .venv/installed-dev ## the portable tests, on FIRMWARE= or PORT=; also FROZEN=1, FUZZ=frames
	$(BIN)/python scripts/test_device.py $(BOARD) $(if $(FROZEN),--frozen) $(if $(FUZZ),--fuzz $(FUZZ))

lint: .venv/installed-dev ## ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/installed-dev ## time and memory against stock, on FIRMWARE= or PORT=; ONLY= selects decoding groups
	$(if $(ONLY),,$(BIN)/python scripts/benchmarks/startup.py $(BOARD))
	$(if $(ONLY),,$(BIN)/python scripts/benchmarks/whole_frame.py $(BOARD))
	$(BIN)/python scripts/benchmarks/decoding.py $(BOARD) $(ONLY)
	$(if $(ONLY),,$(BIN)/python scripts/benchmarks/tracking.py $(BOARD))
	$(if $(ONLY),,$(BIN)/python scripts/benchmarks/prepare.py $(BOARD))

bench-desktop: .venv/installed ## decoding time against LiteRT's inference, on this computer
	$(BIN)/python scripts/benchmarks/desktop.py

accuracy: .venv/installed-dev ## mAP on COCO images against stock, on FIRMWARE= or PORT=
	$(BIN)/python scripts/accuracy/detection.py $(BOARD)

sizes: .venv/installed-dev ## compile each device file for both architectures, and print its size
	$(BIN)/python scripts/support/bundle.py --sizes

bundle: .venv/installed-dev ## build/bundle/ml/ and a zip of it, for the camera's drive
	$(BIN)/python scripts/support/bundle.py

deploy: bundle ## copy the bundle to the camera at PORT=, or to the first one found
	$(BIN)/mpremote connect "$${PORT:-auto}" cp -r build/bundle/ml :

clean: ## remove build/
	rm -rf build
