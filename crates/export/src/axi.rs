//! Bridges from the design's Avalon ports to AXI4 and AXI4-Lite.
//!
//! The design takes a store as done once its port accepts it, and expects the port to keep order. AXI promises neither.
//! So a command waits for those of the other direction that it may overlap, and a kernel shows as done only once every
//! write has been answered.

use crate::buses::{Bus, Role};
use sluice_board::Board;
use sluice_ir::{Expr, Graph};
use sluice_netlist::interface::DONE;
use sluice_netlist::{Fifo, Net, Netlist};

pub const CONTROL: &str = "s_axi_control";
pub const INTERRUPT: &str = "irq_out";
pub const BUS_ERROR: &str = "bus_error";
const ADDRESS_BITS: u32 = 64;
/// No burst crosses a page of this many address bits.
pub const PAGE_BITS: u32 = 12;
/// Two to this power bursts may be unanswered in each direction.
pub const OUTSTANDING_BITS: u32 = 7;

pub fn memory_bus(avalon: &Bus) -> String {
    format!("m_axi_{}", avalon.name)
}

/// Its Avalon ports have the names of the design's, the other way round.
pub fn bridges(buses: &[Bus], board: &Board) -> Netlist {
    let net = Net::new("top", "bridges between Avalon and AXI4", &board.device);
    let drains = net.wire("drains", 1);
    let (mut unanswered, mut errors) = (Vec::new(), Vec::new());
    for bus in buses {
        if let Role::Memory { bank } = bus.role {
            let (is_writing, fails) = memory(&net, bus, board, bank, drains);
            unanswered.push(is_writing);
            errors.push(fails);
        }
    }
    let is_writing = net.any(&unanswered);
    let control = buses.iter().find(|bus| bus.role == Role::Control).expect("every design has registers");
    let status_waits = registers(&net, control, is_writing);
    let (irq, interrupt, failed) = (net.input("irq", 1), net.state("interrupt", 1, 0), net.state("failed", 1, 0));
    interrupt.set(irq & (interrupt.q | !is_writing));
    net.drive(drains, net.delayed_flag("draining", status_waits | irq & !interrupt.q));
    failed.latch(net.any(&errors), net.flag(false));
    net.output(INTERRUPT, interrupt.q);
    net.output(BUS_ERROR, failed.q);
    net.finish()
}

/// The two buses of a bridge.
struct Sides<'a, 'n> {
    net: &'n Net,
    avalon: &'a Bus,
    axi: String,
}

impl<'n> Sides<'_, 'n> {
    fn design_input(&self, signal: &str) -> Expr<'n> {
        let port = self.avalon.port(signal);
        self.net.input(&port.name, port.width)
    }

    fn design_output(&self, signal: &str, value: Expr) {
        self.net.output(&self.avalon.port(signal).name, value);
    }

    fn input(&self, signal: &str, width: u32) -> Expr<'n> {
        self.net.input(&format!("{}_{signal}", self.axi), width)
    }

    fn output(&self, signal: &str, value: Expr) {
        self.net.output(&format!("{}_{signal}", self.axi), value);
    }

    /// A registered channel that takes `fields` when `sends`. Gives whether it can.
    fn channel(&self, name: &str, sends: Expr<'n>, fields: &[(&str, Expr<'n>)]) -> Expr<'n> {
        let (valid, ready) = (self.net.state(&format!("{name}valid"), 1, 0), self.input(&format!("{name}ready"), 1));
        valid.latch(sends, ready);
        self.output(&format!("{name}valid"), valid.q);
        let is_free = !valid.q | ready;
        fields.iter().for_each(|&(field, value)| self.output(&format!("{name}{field}"), self.net.hold(value, is_free)));
        is_free
    }
}

/// The unanswered bursts of one direction, and the range of pages that they touch.
struct InFlight<'n> {
    any: Expr<'n>,
    is_full: Expr<'n>,
    /// Whether the next command's page is in the range.
    may_overlap: Expr<'n>,
}

impl<'n> InFlight<'n> {
    fn new(net: &'n Net, page: Expr<'n>, issues: Expr<'n>, answers: Expr<'n>) -> Self {
        let count = net.state("unanswered", OUTSTANDING_BITS + 1, 0);
        count.count(issues, answers);
        let (any, [lowest, highest]) =
            (count.q.any(), ["lowest_page", "highest_page"].map(|name| net.state(name, page.width(), 0)));
        let (is_below, is_above) = (page.below(lowest.q), highest.q.below(page));
        lowest.set_if(issues & (!any | is_below), page);
        highest.set_if(issues & (!any | is_above), page);
        Self { any, is_full: count.q.sign(), may_overlap: any & !is_below & !is_above }
    }
}

/// While `drains`, it takes no new command. Gives whether a write may be unanswered, and whether an answer is an error.
fn memory<'n>(net: &'n Net, avalon: &Bus, board: &Board, bank: u32, drains: Expr<'n>) -> (Expr<'n>, Expr<'n>) {
    let (sides, bus) = (Sides { net, avalon, axi: memory_bus(avalon) }, &board.memory);
    let [address, length, reads, writes, data, enables] =
        ["address", "burstcount", "read", "write", "writedata", "byteenable"].map(|signal| sides.design_input(signal));
    let (bursting, beats_left) = (net.state("bursting", 1, 0), net.state("beats_left", length.width(), 0));
    let beats = bursting.q.select(beats_left.q, length);
    let command = [address, length, writes, !bursting.q, beats.is(1), data, enables];
    let queue = Fifo::new(net, "commands", &format!("commands for bank {bank}"), &command.map(Expr::width), 4);
    let accepts = queue.has_room(1) & (bursting.q | !drains);
    sides.design_output("waitrequest", !accepts);
    queue.push(accepts & (reads | writes), &command);
    beats_left.set_if(accepts & writes, beats.plus(-1));
    bursting.set_if(accepts & writes, !beats.is(1));

    let [address, length, is_write, is_first, is_last, data, enables] =
        std::array::from_fn(|field| queue.fields[field]);
    let [asks, opens, sends] = ["asks", "opens", "sends"].map(|name| net.wire(name, 1));
    let burst = [
        ("id", net.flag(false)),
        ("addr", address.resize(ADDRESS_BITS)),
        ("len", length.plus(-1).resize(8)),
        ("size", net.constant(bus.word_bytes().ilog2(), 3)),
        // Incrementing, to memory that only its final place answers for.
        ("burst", net.constant(1u8, 2)),
        ("lock", net.flag(false)),
        ("cache", net.constant(2u8, 4)),
        ("prot", net.constant(0u8, 3)),
    ];
    let (can_ask, can_open) = (sides.channel("ar", asks, &burst), sides.channel("aw", opens, &burst));
    let can_send = sides.channel("w", sends, &[("data", data), ("strb", enables), ("last", is_last)]);
    // The design has room for every answer before it asks.
    let [(has_word, read_fails), (is_written, write_fails)] = ["r", "b"].map(|name| {
        sides.output(&format!("{name}ready"), net.flag(true));
        sides.input(&format!("{name}id"), 1);
        let valid = sides.input(&format!("{name}valid"), 1);
        (valid, valid & sides.input(&format!("{name}resp"), 2).bit(1))
    });
    sides.design_output("readdatavalid", has_word);
    sides.design_output("readdata", sides.input("rdata", bus.width_bits));

    let page = address.above(PAGE_BITS);
    let loads = InFlight::new(net, page, asks, has_word & sides.input("rlast", 1));
    let stores = InFlight::new(net, page, opens, is_written);
    let may_open = can_open & !stores.is_full & !loads.may_overlap;
    net.drive(asks, queue.valid & !is_write & can_ask & !loads.is_full & !stores.may_overlap);
    net.drive(sends, queue.valid & is_write & can_send & (!is_first | may_open));
    net.drive(opens, sends & is_first);
    queue.pop(asks | sends);
    (queue.busy | stores.any, read_fails | write_fails)
}

/// Gives whether a status that shows a finished kernel is waiting for its writes.
fn registers<'n>(net: &'n Net, avalon: &Bus, is_writing: Expr<'n>) -> Expr<'n> {
    let (sides, address_bits) = (Sides { net, avalon, axi: CONTROL.into() }, avalon.port("address").width);
    let [write_address, read_address] = ["aw", "ar"].map(|name| {
        sides.input(&format!("{name}prot"), 3);
        sides.input(&format!("{name}addr"), address_bits + 2).above(2)
    });
    sides.input("wstrb", 4);
    let [writes, replies, reads, has_status, waits, shows] =
        ["writes", "replies", "reads", "has_status", "waits", "shows"].map(|name| net.state(name, 1, 0));
    let is_idle = !(writes.q | replies.q | reads.q | has_status.q | waits.q | shows.q);
    let wants_write = sides.input("awvalid", 1) & sides.input("wvalid", 1);
    writes.set(is_idle & wants_write);
    replies.latch(writes.q, sides.input("bready", 1));
    reads.set(is_idle & !wants_write & sides.input("arvalid", 1));
    has_status.set(reads.q);
    let status = net.state("status", 32, 0);
    status.set_if(has_status.q, sides.design_input("readdata"));
    let is_early = status.q.bit(DONE.ilog2()) & is_writing;
    waits.latch(has_status.q, !is_early);
    shows.latch(waits.q & !is_early, sides.input("rready", 1));
    sides.design_output("address", reads.q.select(read_address, write_address));
    sides.design_output("read", reads.q);
    sides.design_output("write", writes.q);
    sides.design_output("writedata", sides.input("wdata", 32));
    let okay = net.constant(0u8, 2);
    let outputs = [
        ("awready", writes.q),
        ("wready", writes.q),
        ("bvalid", replies.q),
        ("bresp", okay),
        ("arready", reads.q),
        ("rvalid", shows.q),
        ("rdata", status.q),
        ("rresp", okay),
    ];
    outputs.into_iter().for_each(|(signal, value)| sides.output(signal, value));
    waits.q & is_early
}
