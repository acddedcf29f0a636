# A thin layer over CMake. CONTRIBUTING.md describes the targets.

JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
VENV := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/rowlift/venv/bin
C_FILES = $(shell find src tests -name '*.[ch]')

MAKEFLAGS += --no-print-directory
.NOTPARALLEL:
.PHONY: all deps test test-all lint format demo bench package install clean
.PHONY: build build-asan build-tsan build-lint

all: build

build-asan: CMAKE_FLAGS = -DROWLIFT_SANITIZE=address
build-tsan: CMAKE_FLAGS = -DROWLIFT_SANITIZE=thread
build-lint: CMAKE_FLAGS = -DROWLIFT_WERROR=ON

build build-asan build-tsan build-lint:
	@cmake -S . -B $@ --log-level=WARNING $(CMAKE_FLAGS)
	@cmake --build $@ --parallel $(JOBS)

deps:
	@scripts/deps build test lint

test:
	@scripts/deps build test
	@$(MAKE) build build-asan build-tsan
	@$(VENV)/pytest --sanitizers --numprocesses=2 $(ARGS)

test-all:
	@scripts/deps versions
	@PYTEST_ADDOPTS=--slow $(MAKE) test

lint:
	@scripts/deps build lint
	@$(MAKE) build-lint
	@clang-format --dry-run --Werror $(C_FILES)
	@echo $(filter %.c,$(C_FILES)) | \
		xargs -n 1 -P $(JOBS) clang-tidy -p build-lint --quiet --warnings-as-errors='*' \
		--extra-arg=-fno-caret-diagnostics
	$(VENV)/ruff format --check
	$(VENV)/ruff check
	$(VENV)/mypy

format:
	@clang-format -i $(C_FILES)
	$(VENV)/ruff format

demo:
	@scripts/deps build demo
	@$(MAKE) build
	@$(VENV)/python -m demo

bench:
	@scripts/deps build bench
	@$(MAKE) build
	@$(VENV)/python -m bench $(ARGS)

package: build
	cmake --build build --target package

install: build
	cmake --install build --prefix $(PREFIX)

clean:
	rm -rf build build-asan build-tsan build-lint
