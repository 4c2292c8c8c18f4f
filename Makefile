SLUICE := $(CURDIR)/target/release/sluice

.PHONY: build demo setup lint test fuzz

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

# Fresh seeds each time, unless FUZZ_FIRST names the first.
fuzz: setup
	FUZZ_FIRST=$${FUZZ_FIRST:-$$(date +%s)000} FUZZ_COUNT=$${FUZZ_COUNT:-1000} cargo test --release --locked -p sluice --test fuzz
