//! The contents of `synth.json`.

use crate::{Area, Link, Place};
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display, Formatter};

/// All but `tool` and `area` are empty unless the design was routed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Synthesis {
    pub tool: String,
    pub area: Area,
    pub fmax_mhz: Option<f64>,
    pub critical_path: Vec<PathStep>,
    pub placement: Vec<Placement>,
    pub links: Vec<Link>,
    /// Whether compute units were held in their regions.
    pub uses_regions: bool,
    /// The columns and rows of tiles that reach every placed cell.
    pub grid: [u32; 2],
}

/// The part of the slowest path that comes from one line. Line 0 is logic that all kernels share.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PathStep {
    #[serde(flatten)]
    pub place: Place,
    /// The signal or operator, by its path in the Verilog.
    pub what: String,
    pub delay_ns: f64,
    /// The tile where it ends.
    pub x: u32,
    pub y: u32,
}

/// The centre of a compute unit's placed cells, in tiles.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Placement {
    pub kernel: String,
    pub compute_id: [u32; 3],
    pub x: f64,
    pub y: f64,
    /// The column, row and number of cells of each tile that it uses.
    pub tiles: Vec<[u32; 3]>,
}

impl Synthesis {
    /// A sentence on the links inside arrays of kernels, if there are any.
    pub fn links_summary(&self) -> Option<String> {
        let links: Vec<_> = self.links.iter().filter(|link| link.is_in_array).collect();
        let longest = links.iter().max_by(|a, b| a.tiles.total_cmp(&b.tiles))?;
        let mean = links.iter().map(|link| link.tiles).sum::<f64>() / links.len() as f64;
        Some(format!(
            "Neighbours are {mean:.1} tiles apart on average, and {:.1} at most (`{}`).",
            longest.tiles, longest.channel
        ))
    }
}

impl Display for PathStep {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{:>5.2} ns  {:<20} {}", self.delay_ns, self.place.to_string(), self.what)
    }
}

impl Display for Synthesis {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "{}", self.tool)?;
        self.area.rows().iter().try_for_each(|(label, used)| writeln!(out, "  {label:<11}{used:>9}"))?;
        self.links_summary().iter().try_for_each(|summary| writeln!(out, "{summary}"))?;
        self.fmax_mhz.iter().try_for_each(|fmax| writeln!(out, "Routed at {fmax:.1} MHz. The slowest path:"))?;
        self.critical_path.iter().try_for_each(|step| writeln!(out, "  {step}"))
    }
}
