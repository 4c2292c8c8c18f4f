//! A Quartus project that fits the design alone, with its ports as virtual pins.

use crate::buses::Role;
use crate::{Core, Files, Protocol};
use sluice_board::{Board, Family};
use std::fmt::Write;

pub fn project(core: &Core, board: &Board, options: &[String], regions: &str) -> Result<Files, String> {
    let (Core { name, top, .. }, device) = (core, &board.device);
    if device.family == Family::Ecp5 {
        return Err(format!(
            "Quartus does not know the {}\n  fix: build for an Intel board, or run `sluice synth --route`",
            device.name
        ));
    }
    let mut settings = vec![
        ("FAMILY", format!("\"{}\"", device.family.name())),
        ("DEVICE", device.part.clone()),
        ("TOP_LEVEL_ENTITY", top.clone()),
        ("PROJECT_OUTPUT_DIRECTORY", "output_files".into()),
        ("SDC_FILE", format!("{name}.sdc")),
        // Otherwise chains of registers become RAM blocks that the report does not show.
        ("AUTO_SHIFT_REGISTER_RECOGNITION", "OFF".into()),
    ];
    settings.extend(options.iter().filter_map(|option| setting(option)));
    let kinds = ["VERILOG_FILE", "SYSTEMVERILOG_FILE", "VERILOG_INCLUDE_FILE"];
    settings.extend(core.verilog.iter().map(|(path, _)| (crate::by_language(path, kinds), path.clone())));
    let mut assignments: String =
        settings.iter().map(|(key, value)| format!("set_global_assignment -name {key} {value}\n")).collect();
    assignments += &match core.protocol {
        Protocol::Avalon => regions.to_owned(),
        Protocol::Axi => regions.replace(" -to ", " -to kernels|"),
    };
    let mut constraints = String::new();
    for (role, port) in core.buses.iter().flat_map(|bus| bus.ports.iter().map(|port| (bus.role, &port.name))) {
        let _ = match role {
            Role::Clock => writeln!(
                constraints,
                "create_clock -name kernel_clock -period {:.3} [get_ports {port}]",
                1e3 / board.clock_mhz
            ),
            _ => writeln!(assignments, "set_instance_assignment -name VIRTUAL_PIN ON -to {port}"),
        };
    }
    Ok(vec![
        (format!("{name}.qpf"), format!("PROJECT_REVISION = \"{name}\"\n")),
        (format!("{name}.qsf"), assignments),
        (format!("{name}.sdc"), constraints + "derive_clock_uncertainty\n"),
    ])
}

/// The setting for an option of the vendor's `aoc`. A value is taken only if it is a number.
fn setting(option: &str) -> Option<(&'static str, String)> {
    let (name, value) = option.split_once('=').unwrap_or((option, ""));
    let number = || value.parse::<u32>().ok().map(|number| number.to_string());
    match name {
        "-seed" => Some(("SEED", number()?)),
        "-parallel" => Some(("NUM_PARALLEL_PROCESSORS", number()?)),
        "-high-effort" => Some(("OPTIMIZATION_MODE", "\"HIGH PERFORMANCE EFFORT\"".into())),
        _ => None,
    }
}
