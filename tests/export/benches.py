"""Drives the exported core through others' bus models, with random back-pressure. cocotb loads this."""

import os
import random
import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge
from cocotbext import avalon, axi
from cocotbext.axi.memory import Memory

MEMORY_BYTES = 1 << 16
WORD = 0xFFFF_FFFF
HEADER = Path(os.environ["EXPORTED"], "exported.h").read_text()
DEFINES = {name: int(value, 16) for name, value in re.findall(r"#define EXPORTED_(\w+) 0x(\w+)u", HEADER)}


def pauses(share: float = 0.4) -> Iterator[bool]:
    while True:
        yield random.random() < share


class Axi:
    def __init__(self, dut: Any) -> None:
        self.clock, self.reset, self.active, self.interrupt = dut.aclk, dut.aresetn, 0, dut.irq_out
        timing = (self.clock, self.reset, False)
        self.control = axi.AxiLiteMaster(axi.AxiLiteBus.from_prefix(dut, "s_axi_control"), *timing)
        self.memory = axi.AxiRam(axi.AxiBus.from_prefix(dut, "m_axi_mem"), *timing, size=MEMORY_BYTES)
        self.source = axi.AxiStreamSource(axi.AxiStreamBus.from_prefix(dut, "s_axis_in_samples"), *timing, byte_size=16)
        self.sink = axi.AxiStreamSink(axi.AxiStreamBus.from_prefix(dut, "m_axis_out_results"), *timing, byte_size=16)
        for port in (self.control, self.memory):
            reads, writes = port.read_if, port.write_if
            for channel in (reads.ar_channel, reads.r_channel, writes.aw_channel, writes.b_channel):
                channel.set_pause_generator(pauses())
            # Slow writes let a read or an interrupt overtake them, unless the core waits.
            writes.w_channel.set_pause_generator(pauses(0.9))

    async def write(self, offset: int, value: int) -> None:
        await self.control.write_dword(offset, value)

    async def read(self, offset: int) -> int:
        return int(await self.control.read_dword(offset))


class Avalon:
    def __init__(self, dut: Any) -> None:
        self.clock, self.reset, self.active, self.interrupt = dut.clock, dut.reset, 1, dut.irq
        timing = (self.clock, self.reset)
        self.control = avalon.AvalonMMMasterBFM.from_prefix(dut, "csr", *timing, read_response_latency=1)
        self.control.start()
        self.memory = Memory(MEMORY_BYTES)
        port = avalon.AvalonMMMemoryBFM.from_prefix(dut, "mem", *timing, memory=self.memory, read_latency=5)
        port.start().set_pause_generator(pauses())
        words = avalon.AvalonFormat(bits_per_symbol=16)
        self.source = avalon.AvalonSTSource(avalon.AvalonSTBus.from_prefix(dut, "in_samples"), words, *timing)
        self.sink = avalon.AvalonSTSink(avalon.AvalonSTBus.from_prefix(dut, "out_results"), words, *timing)

    async def write(self, offset: int, value: int) -> None:
        await self.control.write(offset // 4, value)

    async def read(self, offset: int) -> int:
        return int(await self.control.read(offset // 4))


async def power_up(dut: Any) -> Axi | Avalon:
    is_axi = hasattr(dut, "aclk")
    (dut.aresetn if is_axi else dut.reset).value = int(not is_axi)
    clock = dut.aclk if is_axi else dut.clock
    Clock(clock, 8, "ns").start(start_high=False)
    await ClockCycles(clock, 2)
    core = Axi(dut) if is_axi else Avalon(dut)
    await ClockCycles(clock, 2)
    core.reset.value = 1 - core.active
    for stream in (core.source, core.sink):
        stream.set_pause_generator(pauses())
    await ClockCycles(clock, 2)
    return core


async def launch(core: Axi | Avalon, kernel: str, values: dict[str, int], *, polls: bool = False) -> None:
    """Runs a kernel as registers.md says. Every register that `values` leaves out is 0."""
    for name, offset in DEFINES.items():
        register = name.removeprefix(f"{kernel}_")
        if register not in (name, "CONTROL"):
            await core.write(offset, values.get(register, 0))
            if re.search(rf"{name} .*2 words", HEADER):
                await core.write(offset + 4, 0)
    control = DEFINES[f"{kernel}_CONTROL"]
    await core.write(control, DEFINES["START"])
    if polls:
        while await core.read(control) != DEFINES["DONE"]:
            pass
    else:
        await RisingEdge(core.interrupt)


async def acknowledge(core: Axi | Avalon, kernel: str) -> None:
    control = DEFINES[f"{kernel}_CONTROL"]
    await core.write(control, DEFINES["ACKNOWLEDGE"])
    assert await core.read(control) == 0
    assert not core.interrupt.value


def fill(core: Axi | Avalon, address: int, count: int) -> list[int]:
    words = [random.getrandbits(32) for _ in range(count)]
    core.memory.write(address, struct.pack(f"<{count}I", *words))
    return words


def dump(core: Axi | Avalon, address: int, count: int) -> list[int]:
    return list(struct.unpack(f"<{count}I", core.memory.read(address, 4 * count)))


@cocotb.test(timeout_time=200, timeout_unit="us")
async def bursts_across_a_page_land_before_done(dut: Any) -> None:
    core = await power_up(dut)
    for polls in (False, True):
        count, source, target = 203, 0x0F40, 0x2F80
        words, before = fill(core, source, count), fill(core, target, count + 1)
        sizes = {"GLOBAL_SIZE_0": count, "LOCAL_SIZE_0": count, "TOTAL_ITEMS": count, "ITEMS_PER_GROUP": count}
        await launch(core, "invert", {"ARG_in": source, "ARG_out": target, **sizes}, polls=polls)
        assert dump(core, target, count + 1) == [word ^ WORD for word in words] + before[count:]
        await acknowledge(core, "invert")


@cocotb.test(timeout_time=200, timeout_unit="us")
async def a_load_sees_the_store_before_it(dut: Any) -> None:
    core = await power_up(dut)
    count, lag = 24, 1
    data, steps = fill(core, 0x1000, count + lag), fill(core, 0x4000, count)
    await launch(core, "accumulate", {"ARG_data": 0x1000, "ARG_steps": 0x4000, "ARG_lag": lag, "ARG_n": count})
    for index in range(count):
        data[index + lag] = (data[index] + steps[index]) & WORD
    assert dump(core, 0x1000, count + lag) == data


@cocotb.test(timeout_time=200, timeout_unit="us")
async def streams_keep_every_word(dut: Any) -> None:
    core = await power_up(dut)
    samples = [random.getrandbits(15) for _ in range(60)]
    await core.source.send(samples)
    await launch(core, "relay", {"ARG_n": len(samples)})
    results: list[int] = []
    while len(results) < len(samples):
        results += await core.sink.read()
    assert results == [sample + index for index, sample in enumerate(samples)]
