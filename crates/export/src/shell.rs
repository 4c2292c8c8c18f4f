//! The shell between a design and a board. It says which design this is, can stop the kernels without breaking a burst,
//! keeps them inside their part of memory, and may count what they do. `sluice_hardware::shell` lists its registers.

use crate::Design;
use crate::buses::{Bus, Role};
use sluice_hardware::shell::*;
use sluice_ir::{Expr, Graph};
use sluice_netlist::interface::{ACKNOWLEDGE, START};
use sluice_netlist::{Net, Netlist};

/// The ports that face the design have its names after this.
pub const INNER: &str = "kernels_";
const ADDRESS_BITS: u32 = 32;
const COUNTER_BITS: u32 = 48;
/// Enough for the words of every read that a memory can have under way.
const PENDING_BITS: u32 = 20;

pub fn probe_name(index: usize) -> String {
    format!("probe_{index}")
}

struct Shell<'n> {
    net: &'n Net,
    /// The number and value of each register that can be read.
    readable: Vec<(u32, Expr<'n>)>,
    address: Expr<'n>,
    writes: Expr<'n>,
    data: Expr<'n>,
}

/// With `probes`, it counts cycles, and those in which each of that many outputs of the design is set.
pub fn build(design: &Design, buses: &[Bus], identity: u64, probes: Option<usize>) -> Netlist {
    let net = Net::new("top", "the shell between the kernels and the board", &design.board.device);
    let bus = |role: Role| buses.iter().find(|bus| bus.role == role).expect("every design has that bus");
    let mut shell = Shell {
        net: &net,
        readable: Vec::new(),
        address: net.input("csr_address", WORDS.ilog2()),
        writes: net.input("csr_write", 1),
        data: net.input("csr_writedata", 32),
    };
    let counters = probes.map_or(0, |probes| probes + 1) as u32;
    let constants = [
        (MAGIC, SLUICE),
        (IDENTITY, identity as u32),
        (IDENTITY + 1, (identity >> 32) as u32),
        (COUNTER_COUNT, counters),
    ];
    shell.readable.extend(constants.map(|(register, value)| (register, net.constant(value, 32))));
    let (runs, irq) = (shell.setting("runs", RUN, 1), net.input(&format!("{INNER}irq"), 1));
    net.output(&format!("{INNER}reset"), !runs);
    net.output("irq", irq & runs);
    shell.memory(bus(Role::Memory { bank: 0 }), runs);
    if let Some(probes) = probes {
        shell.counters(design, probes, runs, irq);
    }
    shell.registers(bus(Role::Control));
    net.finish()
}

impl<'n> Shell<'n> {
    fn is_written(&self, register: u32) -> Expr<'n> {
        self.writes & self.address.is(register.into())
    }

    fn setting(&self, name: &str, register: u32, width: u32) -> Expr<'n> {
        let setting = self.net.state(name, width, 0);
        setting.set_if(self.is_written(register), self.data.resize(width));
        setting.q
    }

    fn inner_input(&self, bus: &Bus, signal: &str) -> Expr<'n> {
        self.net.input(&format!("{INNER}{}", bus.port(signal).name), bus.port(signal).width)
    }

    fn inner_output(&self, bus: &Bus, signal: &str, value: Expr) {
        self.net.output(&format!("{INNER}{}", bus.port(signal).name), value.resize(bus.port(signal).width));
    }

    fn registers(self, bus: &Bus) {
        let (net, is_inner) = (self.net, self.address.sign());
        self.inner_output(bus, "address", self.address);
        self.inner_output(bus, "writedata", self.data);
        self.inner_output(bus, "write", self.writes & is_inner);
        self.inner_output(bus, "read", net.input("csr_read", 1) & is_inner);
        let choices =
            self.readable.iter().map(|&(register, value)| value.resize(32).when(self.address.is(register.into())));
        let own = net.delayed(Expr::reduce(sluice_ir::Operator::Or, &choices.collect::<Vec<_>>()));
        net.output("csr_readdata", net.delayed(is_inner).select(self.inner_input(bus, "readdata"), own));
    }

    /// One stage of registers. When the kernels stop inside a write burst, it sends the rest with no byte enabled.
    fn memory(&mut self, bus: &Bus, runs: Expr<'n>) {
        let (net, input) = (self.net, |signal| self.inner_input(bus, signal));
        let (base, limit) = (self.setting("base", BASE, ADDRESS_BITS), self.setting("limit", LIMIT, ADDRESS_BITS));
        let (reads, writes, strayed) =
            (net.state("reads", 1, 0), net.state("writes", 1, 0), net.state("strayed", 1, 0));
        let (asks_read, asks_write) = (runs & input("read"), input("write"));
        let waits = net.input("mem_waitrequest", 1);
        let (advances, length) = (!waits | !(reads.q | writes.q), input("burstcount"));
        let left = net.state("words_left", length.width(), 0);
        let is_first = left.q.is(0);
        reads.set_if(advances, asks_read);
        let takes_word = runs.select(asks_write, !is_first);
        writes.set_if(advances, takes_word);
        left.set_if(advances & takes_word, is_first.select(length, left.q).plus(-1));

        let flushed = net.state("flushed", 1, 0);
        flushed.latch(advances, self.writes);

        let address = input("address");
        let bits = address.width().max(ADDRESS_BITS);
        let is_inside = address.resize(bits).below(limit.resize(bits));
        strayed.latch(runs & asks_write & !is_inside, !runs);
        let held_length = net.hold(length, advances & is_first);
        let moved = is_inside.select(address.resize(ADDRESS_BITS) + base, base);
        let (has_reply, reply) =
            (net.input("mem_readdatavalid", 1), net.input("mem_readdata", bus.port("readdata").width));
        for (signal, value) in [
            ("address", net.hold(moved, advances & is_first)),
            ("burstcount", held_length),
            ("read", reads.q),
            ("write", writes.q),
            ("writedata", net.hold(input("writedata"), advances)),
            ("byteenable", net.hold(input("byteenable").when(runs & is_inside | asks_read), advances)),
        ] {
            net.output(&format!("mem_{signal}"), value);
        }
        for (signal, value) in [("waitrequest", !advances), ("readdatavalid", has_reply), ("readdata", reply)] {
            self.inner_output(bus, signal, value);
        }

        let (pending, asked) =
            (net.state("pending", PENDING_BITS, 0), net.delayed_flag("asked", held_length.when(reads.q & !waits)));
        let answered = net.delayed_flag("answered", has_reply);
        pending.set(
            pending.q
                + (asked.resize(asked.width() + 1) - answered.resize(asked.width() + 1)).resize_signed(PENDING_BITS),
        );
        let is_active = net.any(&[runs, reads.q, writes.q, !is_first, asked.any(), pending.q.any()]);
        self.readable.extend([
            (RUN, net.delayed_flag("is_active", is_active)),
            (STRAYED, strayed.q),
            (FLUSHED, flushed.q),
        ]);
    }

    /// They count while a launch is under way, except while a kernel that is done waits for the host.
    fn counters(&mut self, design: &Design, probes: usize, runs: Expr<'n>, irq: Expr<'n>) {
        let net = self.net;
        let launched = design.interface.kernels.iter().filter(|kernel| !kernel.name.is_empty()).map(|kernel| {
            let (is_launched, commands) = (net.state("is_launched", 1, 0), self.is_written(KERNELS + kernel.control));
            is_launched
                .latch(commands & self.data.bit(START.ilog2()), commands & self.data.bit(ACKNOWLEDGE.ilog2()) | !runs);
            is_launched.q
        });
        let is_counting = net.any(&launched.collect::<Vec<_>>()) & !irq;
        let probes = (0..probes).map(|index| net.input(&format!("{INNER}{}", probe_name(index)), 1));
        for (event, register) in [net.flag(true)].into_iter().chain(probes).zip((COUNTERS..).step_by(2)) {
            let count = net.state("count", COUNTER_BITS, 0);
            count.set_if(net.delayed_flag("event", event & is_counting) | !runs, count.q.plus(1).when(runs));
            self.readable.extend([(register, count.q.slice(0, 32)), (register + 1, count.q.above(32))]);
        }
    }
}
