//! Runs Yosys's plain script for a family, and counts what it made.

use crate::files;
use crate::tool::{YOSYS, run};
use serde_json::{Map, Value};
use sluice_board::{Device, Family};
use sluice_report::Area;
use std::collections::HashMap;
use std::path::Path;

/// A design as device cells, in Yosys's JSON.
pub struct Mapped {
    pub json: Value,
    pub top: String,
}

/// Works in `folder`, and leaves its log there. A result that is there already for the same inputs is used again.
/// Paths are relative, as the WebAssembly build needs.
pub fn map(verilog: &[(String, String)], top: &str, device: &Device, folder: &Path) -> Result<Mapped, String> {
    let script = match device.family {
        Family::Ecp5 => "synth_ecp5",
        Family::Cyclone5 => "synth_intel_alm -family cyclonev",
        _ => {
            return Err(format!(
                "no open tool synthesises for the {}\n  fix: build with `--board ecp5-ddr`, `ulx3s` or `de10nano`",
                device.name
            ));
        }
    };
    let mut names = verilog.iter().map(|(name, _)| name.as_str()).chain([top]);
    if let Some(name) = names.find(|name| !name.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c))) {
        return Err(format!("`{name}` is not a name that Sluice writes\n  fix: run `sluice build` again"));
    }
    verilog.iter().try_for_each(|(name, text)| files::write(&folder.join("rtl").join(name), text))?;
    let script = format!("{}{script} -top {top}; write_json design.json", read_commands(verilog));
    let version = run(YOSYS.command()?.arg("--version"))?;
    let inputs = blake3::hash(format!("{:?}", (version, &script, verilog)).as_bytes()).to_hex();
    let stamp = folder.join("design.inputs");
    if !files::read_text(&stamp).is_ok_and(|known| known == *inputs && folder.join("design.json").is_file()) {
        files::write(&stamp, "")?;
        run(YOSYS.command()?.current_dir(folder).args(["-q", "-l", "yosys.log", "-p", &script]))?;
        files::write(&stamp, &*inputs)?;
    }
    Ok(Mapped { json: files::read_json(&folder.join("design.json"))?, top: top.into() })
}

/// A library's files may be SystemVerilog. Its headers are read where they are included.
fn read_commands(verilog: &[(String, String)]) -> String {
    let read = |(extension, command): (&str, &str)| {
        let names = verilog.iter().filter(|(name, _)| name.ends_with(extension));
        let sources: String = names.map(|(name, _)| format!(" rtl/{name}")).collect();
        (!sources.is_empty()).then(|| format!("{command}{sources}; "))
    };
    [(".v", "read_verilog"), (".sv", "read_verilog -sv")].into_iter().filter_map(read).collect()
}

impl Mapped {
    pub fn module(&self) -> &Value {
        &self.json["modules"][&self.top]
    }

    /// The tool's name and version.
    pub fn creator(&self) -> &str {
        self.json["creator"].as_str().and_then(|creator| creator.split(" (").next()).unwrap_or("Yosys")
    }

    pub fn area(&self, device: &Device) -> Area {
        let mut area = Area::default();
        // Yosys has a cell for each column of an MLAB, and for each multiplier of a DSP block.
        let (mut columns, mut multipliers) = (HashMap::<String, u64>::new(), HashMap::<u32, u64>::new());
        for cell in self.module()["cells"].as_object().into_iter().flat_map(Map::values) {
            match cell["type"].as_str().unwrap_or_default() {
                "CCU2C" => area.luts += 2,
                kind if kind == "LUT4" || kind.starts_with("MISTRAL_ALUT") => area.luts += 1,
                "TRELLIS_FF" | "MISTRAL_FF" => area.registers += 1,
                "DP16KD" | "PDPW16KD" | "MISTRAL_M10K" => area.ram_blocks += 1,
                "TRELLIS_DPR16X4" => area.lut_rams += 1,
                "MISTRAL_MLAB" => {
                    let controls = ["A1ADDR", "A1EN", "B1ADDR"].map(|port| cell["connections"][port].to_string());
                    *columns.entry(controls.concat()).or_default() += 1;
                }
                "MISTRAL_MUL9X9" => *multipliers.entry(9).or_default() += 1,
                "MULT18X18D" | "MISTRAL_MUL18X18" => *multipliers.entry(18).or_default() += 1,
                "MISTRAL_MUL27X27" => *multipliers.entry(27).or_default() += 1,
                _ => {}
            }
        }
        area.lut_rams += columns.values().map(|count| count.div_ceil(device.lut_ram_shape.1.into())).sum::<u64>();
        let blocks = |mode: &sluice_board::Multiplier| {
            multipliers.get(&mode.bits).map_or(0.0, |&count| count as f64 / f64::from(mode.per_block))
        };
        area.dsps = device.multipliers.iter().map(blocks).sum::<f64>().ceil() as u64;
        area
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_file_is_read_in_its_own_language() {
        let files = ["a.v", "b.sv", "c.svh", "d.vh", "e.v"].map(|name| (name.to_owned(), String::new()));
        assert_eq!(super::read_commands(&files), "read_verilog rtl/a.v rtl/e.v; read_verilog -sv rtl/b.sv; ");
        assert_eq!(super::read_commands(&files[..1]), "read_verilog rtl/a.v; ");
    }
}
