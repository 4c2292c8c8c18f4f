# Run it with: sluice exec -- make run
BUILD ?= bin

run: $(BUILD)/host $(BUILD)/vector_add.aocx
	$(BUILD)/host $(BUILD)/vector_add.aocx

$(BUILD)/vector_add.aocx: vector_add.cl
	aoc -report $< -o $@

$(BUILD)/host: host.c
	mkdir -p $(BUILD)
	$(CC) -O2 $(shell aocl compile-config) $< $(shell aocl link-config) -o $@

.PHONY: run
