# Each target first installs what it needs and this machine lacks: see docs/install.md.

export PATH := $(CURDIR)/.venv/bin:$(PATH)
TARGET := $(or $(CARGO_TARGET_DIR),target)

.PHONY: run test test-packages lint setup deb tarball

run: setup
	cargo run -- suites/

test: setup
	@tools/setup.sh test
	cargo test --workspace
	cargo run -- --strict suites/
	cargo run -- --strict --device cpu suites/
	tools/check_docs.py "$(TARGET)/debug/warplit" *.md docs/*.md -- --strict --device cpu

test-packages: setup
	@tools/setup.sh package example
	tools/package_test.sh "$(TARGET)/debug"

lint:
	@tools/setup.sh build lint
	tools/lint.sh

setup:
	@tools/setup.sh build cuda

deb tarball:
	@tools/setup.sh build package
	cargo build --release --locked
	tools/package.sh $@ "$(TARGET)/release" dist
