//! A top module's ports, sorted into buses.

use crate::Design;
use sluice_netlist::Netlist;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Clock,
    Reset,
    Interrupt,
    Control,
    Memory {
        bank: u32,
    },
    StreamIn,
    StreamOut,
    /// A signal of no standard bus.
    Status,
}

#[derive(Clone, Debug)]
pub struct Port {
    pub name: String,
    /// Its name within its bus, such as `readdata`.
    pub signal: String,
    pub is_input: bool,
    pub width: u32,
}

#[derive(Clone, Debug)]
pub struct Bus {
    pub name: String,
    pub role: Role,
    pub ports: Vec<Port>,
}

impl Bus {
    pub fn single(name: &str, role: Role, signal: &str) -> Self {
        let is_input = matches!(role, Role::Clock | Role::Reset);
        Self {
            name: name.into(),
            role,
            ports: vec![Port { name: name.into(), signal: signal.into(), is_input, width: 1 }],
        }
    }

    /// The ports that are the bus's name, `_` and one more word.
    pub fn gather(name: &str, role: Role, ports: &[Port]) -> Self {
        let member = |port: &Port| {
            let (_, signal) = port.name.rsplit_once('_').filter(|(bus, _)| *bus == name)?;
            Some(Port { signal: signal.into(), ..port.clone() })
        };
        Self { name: name.into(), role, ports: ports.iter().filter_map(member).collect() }
    }

    pub fn port(&self, signal: &str) -> &Port {
        self.ports.iter().find(|port| port.signal == signal).expect("the bus has that signal")
    }
}

pub fn ports(netlist: &Netlist) -> Vec<Port> {
    let inputs = netlist.inputs().map(|(name, value)| (name, value, true));
    let all = inputs.chain(netlist.outputs.iter().map(|(name, value)| (name.as_str(), *value, false)));
    all.map(|(name, value, is_input)| Port {
        name: name.into(),
        signal: name.into(),
        is_input,
        width: netlist.cells[value].width,
    })
    .collect()
}

/// The buses of the design's own top module.
pub fn avalon(design: &Design) -> Vec<Bus> {
    let (ports, memory) = (ports(design.netlist), &design.board.memory);
    let mut buses = vec![
        Bus::single("clock", Role::Clock, "clk"),
        Bus::single("reset", Role::Reset, "reset"),
        Bus::single("irq", Role::Interrupt, "irq"),
        Bus::gather("csr", Role::Control, &ports),
    ];
    buses.extend(
        (0..memory.banks)
            .map(|bank| Bus::gather(memory.port_name(bank, "").trim_end_matches('_'), Role::Memory { bank }, &ports)),
    );
    for name in design.interface.channels.iter().filter_map(|channel| channel.port.as_ref()) {
        let bus = Bus::gather(name, Role::StreamIn, &ports);
        buses.push(if bus.port("valid").is_input { bus } else { Bus { role: Role::StreamOut, ..bus } });
    }
    buses
}
