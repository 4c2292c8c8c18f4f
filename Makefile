SLUICE := $(CURDIR)/target/release/sluice

.PHONY: deb piglit-api build demo setup lint test fuzz

build:
	scripts/setup.sh build
	cargo build --release --locked

demo: build
	$(SLUICE) exec -- $(MAKE) -C examples/vector_add BUILD=$(CURDIR)/target/demo run

deb: build
	scripts/package.sh $(SLUICE) target

setup:
	scripts/setup.sh test

lint: setup
	cargo fmt --check
	cargo clippy --workspace --all-targets --locked -- --deny warnings
	shellcheck scripts/*.sh .ci/run
	.venv/bin/ruff check --no-cache tests/hosts
	.venv/bin/mypy --strict --ignore-missing-imports --follow-imports=skip --cache-dir=target/mypy tests/hosts

test: lint
	cargo test --workspace --locked

# Fresh seeds each time, unless FUZZ_FIRST names the first.
fuzz: setup
	FUZZ_FIRST=$${FUZZ_FIRST:-$$(date +%s)000} FUZZ_COUNT=$${FUZZ_COUNT:-1000} cargo test --release --locked -p sluice --test fuzz

# Needs Debian's piglit.
piglit-api: setup
	cargo test --locked -p sluice --test commands -- --ignored piglit_api
