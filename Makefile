SLUICE := $(CURDIR)/target/release/sluice

.PHONY: install-test slurm-test arm-driver arm-test board-test placement bench test-rtl report-slow area ip-test accuracy piglit deb piglit-api build demo setup lint test fuzz

build:
	scripts/setup.sh build
	cargo build --release --locked

demo: build
	$(SLUICE) exec -- $(MAKE) -C examples/vector_add BUILD=$(CURDIR)/target/demo run

deb: build
	scripts/package.sh $(SLUICE) target

# The package, unpacked, and `cargo install` of the last commit.
install-test: deb
	root=$$(mktemp -d) && trap 'rm -rf $$root' EXIT && chmod 755 $$root && \
	apt-get --simulate install ./target/sluice_*.deb && dpkg-deb --extract target/sluice_*.deb $$root && \
	scripts/try-installed.sh $$root/usr/bin && \
	cargo install --locked --root $$root --git file://$(CURDIR) sluice && scripts/try-installed.sh $$root/bin

setup:
	scripts/setup.sh test

lint: setup
	cargo fmt --check
	cargo clippy --workspace --all-targets --locked -- --deny warnings
	cargo clippy -p sluice-icd --no-default-features --locked -- --deny warnings
	shellcheck scripts/*.sh .ci/run
	.venv/bin/ruff check --no-cache tests/hosts tests/export crates/flow/ulx3s
	.venv/bin/mypy --strict --ignore-missing-imports --follow-imports=skip --cache-dir=target/mypy tests/hosts
	.venv/bin/mypy --strict --ignore-missing-imports --follow-imports=skip --allow-untyped-decorators --cache-dir=target/mypy tests/export crates/flow/ulx3s
	npm --prefix crates/report/web run --silent lint

test: lint
	cargo test --workspace --locked
	npm --prefix crates/report/web test

report-slow: build setup
	SLOW=1 SLUICE=$(SLUICE) npm --prefix crates/report/web test

# Fresh seeds each time, unless FUZZ_FIRST names the first.
fuzz: setup
	FUZZ_FIRST=$${FUZZ_FIRST:-$$(date +%s)000} FUZZ_COUNT=$${FUZZ_COUNT:-1000} cargo test --release --locked -p sluice --test fuzz

# Needs Debian's piglit.
piglit-api: setup
	cargo test --locked -p sluice --test commands -- --ignored piglit_api

# Needs Debian's piglit. Every program test on the emulator, then a seeded sample on the simulator.
piglit: build setup
	scripts/piglit.sh $(SLUICE) emu
	PIGLIT_SAMPLE=320 scripts/piglit.sh $(SLUICE) sim

accuracy: setup
	ACCURACY_COUNT=1000000 cargo test --release --locked -p sluice --test accuracy -- --include-ignored --nocapture

# The area ledger against Yosys, for the ECP5 and the Cyclone V.
area: setup
	cargo test --locked -p sluice --test area -- --include-ignored --test-threads 1

# Routes a chain and two meshes.
placement: setup
	cargo test --locked -p sluice --test commands -- --ignored placement

# The systems of the boards under Verilator, and a bitstream.
board-test:
	scripts/setup.sh export
	PATH=$$PATH:$(CURDIR)/.venv/bin \
	cargo test --locked -p sluice --test commands -- --include-ignored --test-threads 1 --nocapture board::

# The driver for the processor of an SoC, with no compiler in it.
ARM := armv7-unknown-linux-gnueabihf
ARM_PROFILE := release
arm-driver:
	CARGO_TARGET_ARMV7_UNKNOWN_LINUX_GNUEABIHF_LINKER=arm-linux-gnueabihf-gcc \
	cargo build --locked --profile $(ARM_PROFILE) --target $(ARM) -p sluice-icd --no-default-features

# A host and that driver under QEMU, against the ULX3S under Verilator.
arm-test:
	scripts/setup.sh arm
	$(MAKE) arm-driver
	PATH=$$PATH:$(CURDIR)/.venv/bin ARM_DRIVER=$(CURDIR)/target/$(ARM)/release/libsluice_icd.so \
	cargo test --locked -p sluice --test commands -- --ignored through_the_serial_link

# Exported IP under cocotb, FuseSoC, Icarus and Tcl.
ip-test: build
	scripts/setup.sh export
	.venv/bin/python -B tests/export/run.py $(SLUICE)

# `sluice tune --slurm` on a one-node Slurm. It needs root.
slurm-test:
	scripts/setup.sh slurm
	cargo test --locked -p sluice --test tune --no-run
	scripts/with-slurm.sh cargo test --offline --locked -p sluice --test tune -- --ignored

# Every kernel test under Verilator, and on each kind of the simulator's code.
test-rtl: setup
	cargo test --locked -p sluice --test kernels -- --include-ignored ::rtl
	cargo test --locked -p sluice --test commands -- --ignored cxx::
	cargo test --locked -p sluice --test simulator -- --ignored

# BENCH may name parts and kernels, and have `--no-route`.
bench: build setup
	PATH=$$PATH:$(CURDIR)/.venv/bin SLUICE_RTL_CXXFLAGS='-O3 -march=native -fno-semantic-interposition' \
	cargo run --release --locked -p sluice --example bench -- $(BENCH)
