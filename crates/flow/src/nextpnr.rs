//! Places and routes with nextpnr, and reads its results.

use crate::files;
use crate::tool::{NEXTPNR, run};
use serde_json::{Map, Value};
use sluice_board::Device;
use std::collections::BTreeMap;
use std::path::Path;

pub struct Routed {
    report: Value,
    placed: Value,
}

/// A net on a path.
pub struct Hop<'a> {
    pub net: &'a str,
    /// Where it was written, each as `file:line.column-line.column`.
    pub sources: Vec<&'a str>,
    /// Of its driver and its route.
    pub delay_ns: f64,
    /// Where it ends.
    pub tile: [u32; 2],
}

/// Says, before any time is spent, that a device cannot be routed.
pub fn check(device: &Device) -> Result<(), String> {
    if device.nextpnr.is_empty() {
        return Err(format!("no open tool routes the {}\n  fix: use `--board ecp5-ddr` or `ulx3s`", device.name));
    }
    NEXTPNR.command().map(drop)
}

/// Works in `folder`, and leaves its log there.
pub fn route(netlist: &Value, device: &Device, clock_mhz: f64, seed: u64, folder: &Path) -> Result<Routed, String> {
    files::write(&folder.join("unplaced.json"), netlist.to_string())?;
    run(NEXTPNR
        .command()?
        .current_dir(folder)
        .args(&device.nextpnr)
        .args(["--json", "unplaced.json", "--write", "placed.json", "--report", "timing.json"])
        .args(["-q", "-l", "nextpnr.log", "--timing-allow-fail"])
        .args(["--freq", &clock_mhz.to_string(), "--seed", &seed.to_string()]))?;
    Ok(Routed {
        report: files::read_json(&folder.join("timing.json"))?,
        placed: files::read_json(&folder.join("placed.json"))?,
    })
}

impl Routed {
    /// The MHz that each clock reaches, by the name of its port.
    pub fn clocks(&self) -> BTreeMap<&str, f64> {
        let clocks = self.report["fmax"].as_object().into_iter().flatten();
        // A buffered clock is named `$glbnet$PORT$TRELLIS_IO_IN`.
        clocks
            .filter_map(|(net, clock)| {
                Some((net.trim_start_matches("$glbnet$").split('$').next()?, clock["achieved"].as_f64()?))
            })
            .collect()
    }

    /// The slowest path between two registers.
    pub fn critical_path(&self) -> Vec<Hop<'_>> {
        let mut paths = self.report["critical_paths"].as_array().into_iter().flatten();
        let clocked = paths.find(|path| path["from"] == path["to"] && path["from"] != "<async>");
        let (mut nets, mut delay) = (Vec::new(), 0.0);
        for step in clocked.and_then(|path| path["path"].as_array()).into_iter().flatten() {
            delay += step["delay"].as_f64().unwrap_or(0.0);
            if let Some(net) = step["net"].as_str() {
                let tile = [0, 1].map(|axis| step["to"]["loc"][axis].as_u64().unwrap_or(0) as u32);
                let sources = step["sources"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
                nets.push(Hop { net, sources, delay_ns: std::mem::take(&mut delay), tile });
            }
        }
        nets.last_mut().into_iter().for_each(|last| last.delay_ns += delay);
        nets
    }

    /// Each cell's name, column and row.
    pub fn places(&self) -> impl Iterator<Item = (&str, [u32; 2])> {
        let modules = self.placed["modules"].as_object().into_iter().flat_map(Map::values);
        modules.flat_map(|module| module["cells"].as_object()).flatten().filter_map(|(name, cell)| {
            let mut parts = cell["attributes"]["NEXTPNR_BEL"].as_str()?.split('/');
            let mut axis = |letter: char| parts.next()?.strip_prefix(letter)?.parse().ok();
            Some((name.as_str(), [axis('X')?, axis('Y')?]))
        })
    }
}
