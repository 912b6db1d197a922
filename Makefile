# Each target first installs what it needs and this machine lacks: see docs/install.md.

export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: run test lint setup

run: setup
	cargo run -- suites/

test: setup
	@tools/setup.sh test
	cargo test --workspace
	cargo run -- --strict suites/

lint:
	@tools/setup.sh build lint
	tools/lint.sh

setup:
	@tools/setup.sh build cuda
