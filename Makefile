SLUICE := $(CURDIR)/target/release/sluice

.PHONY: build demo setup lint test

build:
	scripts/setup.sh build
	cargo build --release --locked

demo: build
	$(SLUICE) exec -- $(MAKE) -C examples/vector_add BUILD=$(CURDIR)/target/demo run

setup:
	scripts/setup.sh test

lint: setup
	cargo fmt --check
	cargo clippy --workspace --all-targets --locked -- --deny warnings

test: lint
	cargo test --workspace --locked
