//! The ports of a kernel that is built as a module of its own: its call, its arguments, its result and its streams.

use super::channels::{Channels, Ends};
use sluice_ir::component::*;
use sluice_ir::*;
use sluice_netlist::interface::COMPONENT_PREFIX;
use sluice_netlist::{Fifo, Net, verilog};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

pub struct Ports<'a, 'n> {
    net: &'n Net,
    pub component: &'a Component,
    /// Wires for the launch logic to drive: that it can take a call, and that one has ended and is not acknowledged.
    pub is_ready: Expr<'n>,
    pub is_done: Expr<'n>,
    /// `None` where the register map does these.
    pub starts: Option<Expr<'n>>,
    pub acknowledges: Option<Expr<'n>>,
    /// Each argument that a port gives, and whether it is stable.
    pub arguments: BTreeMap<Input, (Expr<'n>, bool)>,
    names: RefCell<BTreeSet<String>>,
}

impl<'a, 'n> Ports<'a, 'n> {
    /// Call it in the top module.
    pub fn of(net: &'n Net, signature: &'a Signature, program: &Program, channels: &Channels<'n>) -> Option<Self> {
        let mut ports = Self {
            net,
            component: signature.component.as_ref().filter(|component| component.is_top)?,
            is_ready: net.wire("is_ready", 1),
            is_done: net.wire("is_done", 1),
            starts: None,
            acknowledges: None,
            arguments: BTreeMap::new(),
            names: RefCell::new(["clock", "resetn", "irq"].map(String::from).into()),
        };
        let find = |name: &str| program.channels.iter().find(|(_, channel)| channel.name == name).map(|(id, _)| id);
        let result =
            ports.component.result.as_ref().and_then(|(name, bits)| Some((&channels.ends[find(name)?], *bits)));
        ports.call(&signature.name, result);
        ports.component.conduits.iter().for_each(|conduit| ports.conduit(conduit));
        for (stream, id) in ports.component.streams.iter().filter_map(|stream| Some((stream, find(&stream.channel)?))) {
            let mut insts = program.kernels.iter().flat_map(|kernel| kernel.insts.values());
            if insts.any(|inst| matches!(inst.op, Op::Send(call) if call.channel == id)) {
                ports.source(stream, &channels.ends[id]);
            } else {
                ports.sink(stream, &channels.ends[id]);
            }
        }
        Some(ports)
    }

    /// An argument may have the name of another port.
    fn unique(&self, name: &str) -> String {
        let mut name = verilog::identifier(name);
        while !self.names.borrow_mut().insert(name.clone()) {
            name.push('_');
        }
        format!("{COMPONENT_PREFIX}{name}")
    }

    fn input(&self, name: &str, width: u32) -> Expr<'n> {
        self.net.input(&self.unique(name), width)
    }

    fn output(&self, name: &str, signal: Expr) {
        self.net.output(&self.unique(name), signal);
    }

    fn call(&mut self, kernel: &str, result: Option<(&Ends<'n>, u32)>) {
        let (net, is_hls) = (self.net, self.component.dialect == Dialect::Hls);
        let name = |hls: &str, sycl: &str| if is_hls { hls.to_owned() } else { format!("{kernel}_streaming_{sycl}") };
        // One dialect's flow control says stop, and the other's says go.
        let polarity = |goes: Expr<'n>| if is_hls { !goes } else { goes };
        if let Call::Ports { stalls } = self.component.call {
            self.starts = Some(self.input(&name("start", "start"), 1));
            self.output(&name("busy", "ready_out"), polarity(self.is_ready));
            let is_done = self.is_done & result.map_or(net.flag(true), |(ends, _)| ends.has_word);
            self.output(&name("done", "done"), is_done);
            let goes = if stalls { polarity(self.input(&name("stall", "ready_in"), 1)) } else { net.flag(true) };
            self.acknowledges = Some(is_done & goes);
            if let Some((ends, bits)) = result {
                ends.wants.borrow_mut().push(is_done & goes);
                self.output("returndata", ends.word.resize(bits));
            }
            return;
        }
        if self.component.call == Call::Always {
            (self.starts, self.acknowledges) = (Some(net.flag(true)), Some(self.is_done));
        }
        if let Some((ends, bits)) = result {
            ends.wants.borrow_mut().push(net.flag(true));
            self.output("returndata", net.hold(ends.word.resize(bits), ends.has_word));
        }
    }

    fn conduit(&mut self, conduit: &Conduit) {
        let (port, low) = (self.input(&conduit.name, conduit.bits), BUFFER_ALIGNMENT.ilog2());
        for &(param, part) in &conduit.params {
            let value = match part {
                Part::From(bit) if bit >= port.width() => self.net.flag(false),
                Part::From(bit) => port.above(bit),
                Part::Base => port.above(low).pad_low(low),
                Part::Offset => port.resize(low),
            };
            self.arguments.insert(Input::Param(param), (value, conduit.is_stable));
        }
    }

    fn late(&self, ready: Expr<'n>, stream: &StreamPort) -> Expr<'n> {
        (0..stream.ready_latency).fold(ready, |ready, _| self.net.delayed_flag("was_ready", ready))
    }

    fn source(&self, stream: &StreamPort, ends: &Ends<'n>) {
        let name = |signal: &str| format!("{}_{signal}", stream.name);
        stream.fields.iter().for_each(|&(signal, low, bits)| self.output(&name(signal), ends.word.slice(low, bits)));
        let takes =
            if stream.has_ready { self.late(self.input(&name("ready"), 1), stream) } else { self.net.flag(true) };
        if stream.has_valid {
            self.output(&name("valid"), if stream.ready_latency > 0 { ends.has_word & takes } else { ends.has_word });
        }
        ends.wants.borrow_mut().push(takes);
    }

    fn sink(&self, stream: &StreamPort, ends: &Ends<'n>) {
        let (net, width, name) = (self.net, ends.word.width(), |signal: &str| format!("{}_{signal}", stream.name));
        let field =
            |&(signal, low, bits): &(&str, u32, u32)| self.input(&name(signal), bits).resize(width).shift_up(low);
        let word = Expr::reduce(Operator::Or, &stream.fields.iter().map(field).collect::<Vec<_>>());
        let valid = if stream.has_valid { self.input(&name("valid"), 1) } else { net.flag(true) };
        let ready = if stream.ready_latency == 0 || !stream.has_ready {
            ends.offer(valid, word)
        } else {
            // It holds the words that are still on their way when `ready` falls.
            let (purpose, coming) = (format!("ready latency of `{}`", stream.name), stream.ready_latency + 2);
            let queue = Fifo::new(net, "skid", &purpose, &[width], 2 * coming + 2);
            let ready = queue.has_room(coming);
            queue.push(valid & self.late(ready, stream), &[word]);
            queue.pop(queue.valid & ends.offer(queue.valid, queue.fields[0]));
            ready
        };
        if stream.has_ready {
            self.output(&name("ready"), ready);
        }
    }
}
