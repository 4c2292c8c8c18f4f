//! Where compute units should go on the chip, and how far apart the ends of their channels landed.

use crate::{Channel, Place, Placement};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// The rectangle of tiles that is meant for one compute unit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Region {
    /// Empty for the region of all that is not in the array.
    pub kernel: String,
    pub compute_id: [u32; 3],
    pub x: u32,
    pub y: u32,
    pub width: u32,
    pub height: u32,
    /// What the unit needs besides logic. The nearest blocks may be outside the rectangle.
    pub ram_blocks: u64,
    pub dsps: u64,
}

/// A channel between two compute units.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Link {
    pub channel: String,
    #[serde(flatten)]
    pub place: Place,
    /// The writer and the reader, by their index in `placement`.
    pub from: usize,
    pub to: usize,
    /// Between their centres, as |dx| + |dy|.
    pub tiles: f64,
    /// Whether both are autorun kernels, as the cells of an array are.
    pub is_in_array: bool,
}

/// Turns `cell[1][2]` into its kernel and compute id.
fn compute_unit(name: &str) -> (&str, [u32; 3]) {
    let mut parts = name.split('[');
    let kernel = parts.next().unwrap_or_default();
    (kernel, [(); 3].map(|()| parts.next().and_then(|id| id.trim_end_matches(']').parse().ok()).unwrap_or(0)))
}

impl crate::Report {
    pub fn links(&self, placement: &[Placement]) -> Vec<Link> {
        let units: HashMap<_, _> =
            placement.iter().map(|unit| (unit.kernel.as_str(), unit.compute_id)).zip(0..).collect();
        let is_autorun =
            |unit: &Placement| self.kernels.iter().any(|row| row.name == unit.kernel && row.kind == "autorun");
        let link = |channel: &Channel| {
            let end = |kind: &str| units.get(&compute_unit(&channel.ends.iter().find(|end| end.kind == kind)?.kernel));
            let (&from, &to): (&usize, &usize) = end("write").zip(end("read")).filter(|(from, to)| from != to)?;
            let (a, b) = (&placement[from], &placement[to]);
            Some(Link {
                channel: channel.name.clone(),
                place: channel.place.clone(),
                from,
                to,
                tiles: (((a.x - b.x).abs() + (a.y - b.y).abs()) * 10.0).round() / 10.0,
                is_in_array: is_autorun(a) && is_autorun(b),
            })
        };
        self.channels.iter().filter_map(link).collect()
    }
}
