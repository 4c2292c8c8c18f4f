//! A design inside its [`shell`](crate::shell), as the driver of a real board expects it.

use crate::buses::{self, Bus, Port, Role, ports};
use crate::shell::{self, INNER, probe_name};
use crate::{Core, Design, Files, Protocol, overlay, platform_designer, wrapper};
use sluice_board::{Board, Family};
use sluice_hardware::shell::{COUNTERS, KERNELS};
use sluice_hardware::{Description, serial};
use sluice_ir::Pos;
use sluice_netlist::area::{self, Area};
use sluice_netlist::probes::Signal;
use sluice_netlist::verilog;

/// The baud rate of the ULX3S, and the address of the shell there.
pub const SERIAL_LINK: [u32; 2] = [serial::BAUD, serial::REGISTERS_ADDRESS];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Platform {
    Ulx3s,
    CycloneSoc,
    ArriaSoc,
}

pub struct System {
    pub platform: Platform,
    pub description: Description,
    pub top: String,
    /// The name and text of each file.
    pub verilog: Files,
    /// The name, direction and width of each port but the clock and reset; `true` is an input.
    pub ports: Vec<(String, bool, u32)>,
    /// What an SoC needs beside the Verilog.
    pub integration: Files,
    pub shell_area: Area,
    /// The part of that which profile counters take.
    pub counter_area: Option<Area>,
}

impl Platform {
    pub fn of(board: &Board) -> Result<Self, String> {
        let (device, memory) = (&board.device, &board.memory);
        let is_ulx3s = device.family == Family::Ecp5 && (memory.width_bits, memory.bank_bytes) == (16, 32 << 20);
        let soc = [("5CS", Self::CycloneSoc), ("10AS", Self::ArriaSoc)]
            .into_iter()
            .find(|(start, _)| device.part.starts_with(start));
        let platform = is_ulx3s.then_some(Self::Ulx3s).or(soc.map(|(_, soc)| soc)).filter(|_| memory.banks == 1);
        platform.ok_or(format!(
            "Sluice has no whole system for `{}`\n  fix: build with `--board ulx3s`, `de10nano` or `a10soc`, or export IP",
            board.name
        ))
    }
}

impl Design<'_> {
    /// What each profile counter but the first counts, and the observed signal for it.
    fn probes(&self) -> Vec<(String, Signal)> {
        let (interface, mut probes) = (self.interface, Vec::new());
        let place = |pos: Pos| {
            format!("{}:{}", self.program.sources.name(pos).rsplit('/').next().unwrap_or_default(), pos.line)
        };
        for (index, kernel) in self.program.kernels.iter().enumerate() {
            let mut add = |pos, what: &str, signal| {
                probes.push((format!("{} {}: {what}", kernel.signature.display_name(), place(pos)), signal))
            };
            for island in interface.probes[index].islands.iter().filter(|island| island.sets_pace) {
                add(island.pos, "iterations", island.admits);
            }
            for unit in &interface.probes[index].units {
                let waiting = (!unit.is_store).then_some(("waiting cycles", unit.awaits_memory));
                for (what, signal) in [("words", unit.word), ("bursts", unit.opens_burst)].into_iter().chain(waiting) {
                    add(unit.pos, &format!("{what} of {}", self.netlist.modules[unit.module].purpose), signal);
                }
            }
            for site in interface.sites.iter().filter(|site| site.kernel == index) {
                add(site.pos, "cycles waiting for the channel", site.waits);
            }
        }
        probes
    }

    fn check_system(&self, platform: Platform, buses: &[Bus], counters: usize) -> Result<(), String> {
        let mut outside = self
            .program
            .channels
            .values()
            .filter(|it| it.is_host_pipe || it.io.is_some() && platform == Platform::Ulx3s);
        if let Some(channel) = outside.next() {
            return Err(format!(
                "{}: the system for `{}` has no port for the channel `{}`\n  fix: pass its data in a buffer, or export IP",
                self.program.sources.locate(channel.pos),
                self.board.name,
                channel.name
            ));
        }
        let control = buses.iter().find(|bus| bus.role == Role::Control).expect("every design has registers");
        if control.port("address").width > KERNELS.ilog2() {
            return Err(format!("the kernels' arguments take over {KERNELS} words\n  fix: pass large ones in buffers"));
        }
        let most = (KERNELS - COUNTERS) as usize / 2;
        (counters <= most)
            .then_some(())
            .ok_or(format!("a system has at most {most} counters\n  fix: leave out `--counters`"))
    }

    pub fn system(&self, has_counters: bool) -> Result<System, String> {
        let (platform, inner_buses, probes) = (Platform::of(self.board)?, buses::avalon(self), self.probes());
        self.check_system(platform, &inner_buses, if has_counters { probes.len() + 1 } else { 0 })?;
        let (name, sources, memory) = (self.name(), &self.program.sources, &self.board.memory);
        let mut files = verilog::write(self.netlist, sources, self.stem);
        let mut hasher = blake3::Hasher::new();
        files.iter().for_each(|(_, text)| _ = hasher.update(text.as_bytes()));
        let identity = u64::from_le_bytes(hasher.finalize().as_bytes().as_chunks().0[0]);
        let mut description =
            Description::new(self.stem, identity, memory.max_burst * memory.word_bytes(), self.program, self.interface);
        description.counters =
            ["cycles".into()].into_iter().chain(probes.iter().map(|(label, _)| label.clone())).collect();

        let mut inner_ports = ports(self.netlist);
        if has_counters {
            let mut probed = self.netlist.clone();
            let outputs = probes
                .iter()
                .enumerate()
                .map(|(index, &(_, signal))| (probe_name(index), self.netlist.observed[signal]));
            probed.outputs.extend(outputs);
            (files, inner_ports) = (verilog::write(&probed, sources, self.stem), ports(&probed));
        }
        let shell = |probes| shell::build(self, &inner_buses, identity, probes);
        let (shell, plain) = (shell(has_counters.then_some(probes.len())), shell(None));
        let [shell_area, plain] = [&shell, &plain].map(|netlist| area::measure(netlist, &self.board.device).total);
        let counter_area = has_counters.then(|| Area {
            luts: shell_area.luts - plain.luts,
            registers: shell_area.registers - plain.registers,
            ..Area::default()
        });

        let (prefix, top, shell_ports) = (format!("shell_{name}"), format!("{name}_system"), ports(&shell));
        let buses = outer_buses(&inner_buses, &shell_ports);
        let instances = [
            (verilog::identifier(&format!("{}_top", self.stem)), inner_ports),
            (verilog::identifier(&format!("{prefix}_top")), shell_ports),
        ];
        files.extend(verilog::write(&shell, sources, &prefix));
        files.push((format!("{top}.v"), top_module(&top, &buses, instances)));

        let outer =
            buses.iter().filter(|bus| !matches!(bus.role, Role::Clock | Role::Reset)).flat_map(|bus| &bus.ports);
        let ports = outer.map(|port| (port.name.clone(), port.is_input, port.width)).collect();
        let verilog = files.iter().map(|(file, _)| (format!("rtl/{file}"), String::new())).collect();
        let core = Core { name: top.clone(), top: top.clone(), protocol: Protocol::Avalon, buses, verilog };
        let component = (format!("{top}_hw.tcl"), platform_designer::component(&core));
        let integration =
            overlay::source(platform).map_or(Vec::new(), |overlay| vec![component, (format!("{name}.dtso"), overlay)]);
        Ok(System { platform, description, top, verilog: files, ports, integration, shell_area, counter_area })
    }
}

/// Streams pass the shell by.
fn outer_buses(inner: &[Bus], shell_ports: &[Port]) -> Vec<Bus> {
    let outer = |bus: &Bus| match bus.role {
        Role::Control | Role::Memory { .. } => Bus::gather(&bus.name, bus.role, shell_ports),
        _ => bus.clone(),
    };
    inner.iter().map(outer).collect()
}

fn top_module(
    top: &str,
    buses: &[Bus],
    [(kernels, kernel_ports), (shell, shell_ports)]: [(String, Vec<Port>); 2],
) -> String {
    let between: Vec<_> = shell_ports.iter().filter(|port| port.name.starts_with(INNER)).collect();
    let mut lines: Vec<_> = between.iter().map(|port| format!("wire [{}:0] {};", port.width - 1, port.name)).collect();
    let inner_wire = |name: &str| {
        let wire = format!("{INNER}{name}");
        if between.iter().any(|port| port.name == wire) { wire } else { name.into() }
    };
    lines.push(wrapper::instance(&kernels, "kernels", &kernel_ports, inner_wire));
    lines.push(wrapper::instance(&shell, "shell", &shell_ports, str::to_owned));
    wrapper::module(top, buses, &lines)
}
