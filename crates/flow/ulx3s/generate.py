"""Writes `ulx3s.v` and `ulx3s.lpf`: LiteX's PLL and serial bridge, and LiteDRAM, around a design's system module.

Usage: generate.py MODULE CLOCK_MHZ BAUD REGISTERS_ADDRESS
"""

import sys
from typing import Any

from litedram.common import LiteDRAMNativePort
from litedram.core import LiteDRAMCore
from litedram.core.controller import ControllerSettings
from litedram.frontend.wishbone import LiteDRAMWishbone2Native
from litedram.modules import MT48LC16M16
from litedram.phy import GENSDRPHY
from litex.build.io import DDROutput
from litex.build.lattice.common import lattice_ecp5_special_overrides
from litex.soc.cores.clock import ECP5PLL
from litex.soc.cores.uart import RS232PHY, Stream2Wishbone
from litex.soc.interconnect import stream, wishbone
from litex_boards.platforms import radiona_ulx3s
from migen import (
    Case,
    ClockDomain,
    ClockSignal,
    If,
    Instance,
    Module,
    ResetSignal,
    Signal,
)

CRYSTAL_HZ = 25e6
POWER_UP_SECONDS = 200e-6
# The cycles between the commands that start the SDRAM, as a power of two. It is above each time that they need.
STEP_BITS = 5


def add_clocks(top: Any, platform: Any, hertz: float) -> None:
    top.clock_domains.cd_sys = ClockDomain("sys")
    top.clock_domains.cd_sdram = ClockDomain("sdram", reset_less=True)
    top.submodules.pll = pll = ECP5PLL()
    top.comb += pll.reset.eq(platform.request("rst"))
    pll.register_clkin(platform.request("clk25"), CRYSTAL_HZ)
    pll.create_clkout(top.cd_sys, hertz)
    pll.create_clkout(top.cd_sdram, hertz, phase=90, with_reset=False)
    top.specials += DDROutput(1, 0, platform.request("sdram_clock"), ClockSignal("sdram"))
    # Otherwise the board's ESP32 may reset the FPGA.
    top.comb += platform.request("wifi_gpio0").eq(1)


def start_sdram(top: Any, injector: Any, cas_latency: int, hertz: float) -> None:
    """Does what LiteX leaves to a processor: a pause, a precharge, eight refreshes and the mode register."""
    pins = injector.ext_dfi.p0
    precharge = [pins.ras_n.eq(0), pins.we_n.eq(0), pins.address.eq(1 << 10)]
    refresh = [pins.ras_n.eq(0), pins.cas_n.eq(0)]
    set_mode = [pins.ras_n.eq(0), pins.cas_n.eq(0), pins.we_n.eq(0), pins.address.eq(cas_latency << 4)]
    commands = [precharge, *[refresh] * 8, set_mode]
    first = (int(POWER_UP_SECONDS * hertz) >> STEP_BITS) + 1
    end = (first + len(commands)) << STEP_BITS
    cycle, is_ready = Signal(max=end + 1), Signal()
    top.comb += [injector.ext_dfi_sel.eq(~is_ready), pins.cke.eq(1), pins.cs_n.eq(0)]
    top.sync += [
        If(cycle == end, is_ready.eq(1)).Else(cycle.eq(cycle + 1)),
        [signal.eq(1) for signal in (pins.ras_n, pins.cas_n, pins.we_n)],
        If(cycle[:STEP_BITS] == 0, Case(cycle[STEP_BITS:], dict(enumerate(commands, first)))),
    ]


def buffered(top: Any, port: Any, queued_words: int) -> Any:
    """The same port behind registers. LiteDRAM takes a write's data when it likes, so that is held or queued."""
    outer = LiteDRAMNativePort(port.mode, port.address_width, port.data_width)
    commands = stream.Buffer(port.cmd.description, pipe_ready=True)
    words = stream.SyncFIFO(port.wdata.description, queued_words, buffered=queued_words > 0)
    replies = stream.Buffer(port.rdata.description)
    top.submodules += [commands, words, replies]
    top.comb += [outer.cmd.connect(commands.sink), commands.source.connect(port.cmd)]
    top.comb += [outer.wdata.connect(words.sink), words.source.connect(port.wdata)]
    top.comb += [port.rdata.connect(replies.sink), replies.source.connect(outer.rdata)]
    return outer


def memory_ports(top: Any, port: Any, yields: Any) -> dict[str, Any]:
    """Cuts Avalon bursts into single words. The design holds a burst's address and length until its last word."""
    address, length, beat = Signal(32), Signal(9), Signal(9)
    reads, writes, waits, goes, is_last = (Signal() for _ in range(5))
    top.comb += [
        port.cmd.valid.eq((reads | writes) & port.wdata.ready & ~yields),
        port.cmd.we.eq(writes),
        port.cmd.addr.eq(address[1:] + beat),
        goes.eq(port.cmd.valid & port.cmd.ready),
        is_last.eq(beat + 1 == length),
        port.wdata.valid.eq(goes & writes),
        waits.eq(~(goes & (writes | is_last))),
        port.rdata.ready.eq(1),
    ]
    top.sync += If(goes, If(is_last, beat.eq(0)).Else(beat.eq(beat + 1)))
    return {
        "o_mem_address": address,
        "o_mem_burstcount": length,
        "o_mem_read": reads,
        "o_mem_write": writes,
        "o_mem_writedata": port.wdata.data,
        "o_mem_byteenable": port.wdata.we,
        "i_mem_waitrequest": waits,
        "i_mem_readdata": port.rdata.data,
        "i_mem_readdatavalid": port.rdata.valid,
    }


def register_ports(top: Any, bus: Any, latency: int) -> dict[str, Any]:
    """The bridge holds its request until it is answered, and the design wants it for one cycle."""
    age, strobe = Signal(max=latency + 3), Signal()
    top.sync += If(bus.cyc & bus.stb & ~bus.ack, age.eq(age + 1)).Else(age.eq(0))
    top.sync += strobe.eq(bus.cyc & bus.stb & (age == 0))
    top.comb += bus.ack.eq(age == 1 + latency)
    return {
        "i_csr_address": bus.adr,
        "i_csr_read": strobe & ~bus.we,
        "i_csr_write": strobe & bus.we,
        "i_csr_writedata": bus.dat_w,
        "o_csr_readdata": bus.dat_r,
    }


def system(platform: Any, module: str, hertz: float, baud: int, registers_address: int) -> Any:
    top = Module()
    add_clocks(top, platform, hertz)

    chip = MT48LC16M16(hertz, "1:1")
    top.submodules.phy = phy = GENSDRPHY(platform.request("sdram"), hertz)
    settings = ControllerSettings(cmd_buffer_depth=4, cmd_buffer_buffered=True, with_auto_precharge=False)
    top.submodules.dram = dram = LiteDRAMCore(
        phy, chip.geom_settings, chip.timing_settings, hertz, controller_settings=settings
    )
    start_sdram(top, dram.dfii, phy.settings.cl, hertz)

    top.submodules.uart = uart = RS232PHY(platform.request("serial"), hertz, baud)
    top.submodules.received = received = stream.SyncFIFO([("data", 8)], 16, buffered=True)
    top.submodules.bridge = bridge = Stream2Wishbone(clk_freq=hertz)
    top.comb += [uart.source.connect(received.sink), received.source.connect(bridge.sink)]
    top.comb += bridge.source.connect(uart.sink)

    memory, registers = (wishbone.Interface(data_width=32, address_width=32, addressing="word") for _ in range(2))
    bit = registers_address.bit_length() - 3
    targets = [(lambda address: ~address[bit], memory), (lambda address: address[bit], registers)]
    top.submodules.decoder = wishbone.Decoder(bridge.wishbone, targets, register=True)
    top.submodules.host = LiteDRAMWishbone2Native(memory, buffered(top, dram.crossbar.get_port(), 0))

    # The serial link cannot be made to wait, so it goes first.
    host_wants_memory = Signal()
    top.sync += host_wants_memory.eq(memory.cyc)
    top.specials += Instance(
        module,
        name="kernels",
        i_clock=ClockSignal(),
        i_reset=ResetSignal(),
        o_irq=platform.request("user_led", 0),
        **register_ports(top, registers, latency=1),
        **memory_ports(top, buffered(top, dram.crossbar.get_port(), 16), host_wants_memory),
    )
    return top


def main() -> None:
    module, megahertz, baud, registers_address = sys.argv[1:]
    platform = radiona_ulx3s.Platform(device="LFE5U-85F", toolchain="trellis")
    # The default declares the SDRAM's data pins as inputs, which a simulator cannot drive.
    platform.toolchain.special_overrides = lattice_ecp5_special_overrides
    top = system(platform, module, float(megahertz) * 1e6, int(baud), int(registers_address))
    platform.build(top, build_dir=".", build_name="ulx3s", run=False)


if __name__ == "__main__":
    main()
