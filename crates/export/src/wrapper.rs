//! The top module of the AXI4 form: the design, its bridges, and its streams under AXI's names.

use crate::buses::{Bus, Port, Role, ports};
use crate::{Core, Design, Protocol, axi};
use sluice_netlist::verilog;

pub fn with_axi(design: &Design, mut inner: Core) -> Core {
    let (top, prefix) = (format!("{}_axi", inner.name), format!("axi_{}_bridges", inner.name));
    let bridges = axi::bridges(&inner.buses, design.board);
    let bridge_ports = ports(&bridges);
    let mut buses = vec![
        Bus::single("aclk", Role::Clock, "clk"),
        Bus::single("aresetn", Role::Reset, "reset_n"),
        Bus::single(axi::INTERRUPT, Role::Interrupt, "irq"),
        Bus::single(axi::BUS_ERROR, Role::Status, "export"),
        Bus::gather(axi::CONTROL, Role::Control, &bridge_ports),
    ];
    let mut lines = vec!["wire clock = aclk;".to_owned(), "wire reset = !aresetn;".to_owned()];
    for bus in inner.buses.iter().filter(|bus| !matches!(bus.role, Role::Clock | Role::Reset)) {
        lines.extend(bus.ports.iter().map(|port| format!("wire [{}:0] {};", port.width - 1, port.name)));
        match bus.role {
            Role::Memory { .. } => buses.push(Bus::gather(&axi::memory_bus(bus), bus.role, &bridge_ports)),
            Role::StreamIn | Role::StreamOut => buses.push(stream(bus, &mut lines)),
            _ => {}
        }
    }
    for (module, name, ports) in [
        (inner.top.clone(), "kernels", ports(design.netlist)),
        (verilog::identifier(&format!("{prefix}_top")), "bridges", bridge_ports),
    ] {
        lines.push(instance(&module, name, &ports, str::to_owned));
    }
    inner.verilog.extend(verilog::write(&bridges, &design.program.sources, &prefix));
    inner.verilog.push((format!("{top}.v"), module(&top, &buses, &lines)));
    Core { top, protocol: Protocol::Axi, buses, ..inner }
}

/// `wire` names what each port is connected to.
pub fn instance(module: &str, name: &str, ports: &[Port], wire: impl Fn(&str) -> String) -> String {
    let ports = ["clock", "reset"].into_iter().chain(ports.iter().map(|port| &*port.name));
    let connections: Vec<_> = ports.map(|port| format!(".{port}({})", wire(port))).collect();
    format!("{module} {name} (\n    {}\n  );", connections.join(",\n    "))
}

/// The text of a file with one module.
pub fn module(name: &str, buses: &[Bus], lines: &[String]) -> String {
    let declare = |port: &Port| {
        let range = if port.width == 1 { String::new() } else { format!("[{}:0] ", port.width - 1) };
        format!("{} wire {range}{}", if port.is_input { "input" } else { "output" }, port.name)
    };
    let header: Vec<_> = buses.iter().flat_map(|bus| &bus.ports).map(declare).collect();
    verilog::file(&format!("module {name} (\n  {}\n);\n  {}\nendmodule\n", header.join(",\n  "), lines.join("\n  ")))
}

/// The two protocols have the same handshake. AXI's data is whole bytes.
fn stream(avalon: &Bus, lines: &mut Vec<String>) -> Bus {
    let name = format!("{}_axis_{}", if avalon.role == Role::StreamIn { "s" } else { "m" }, avalon.name);
    let rename = |port: &Port| {
        let (signal, width) =
            (format!("t{}", port.signal), if port.signal == "data" { port.width.next_multiple_of(8) } else { 1 });
        let outer = format!("{name}_{signal}");
        lines.push(match (port.is_input, width - port.width) {
            (true, 0) => format!("assign {} = {outer};", port.name),
            (true, _) => format!("assign {} = {outer}[{}:0];", port.name, port.width - 1),
            (false, 0) => format!("assign {outer} = {};", port.name),
            (false, spare) => format!("assign {outer} = {{{spare}'d0, {}}};", port.name),
        });
        Port { name: outer, signal, width, is_input: port.is_input }
    };
    Bus { ports: avalon.ports.iter().map(rename).collect(), name, role: avalon.role }
}
