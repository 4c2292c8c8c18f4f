//! The sources, the kernels that they define, where the area goes, and when each operation acts.

use crate::{Area, Place, Report};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourceFile {
    pub name: String,
    /// Empty where the file was no longer at hand.
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Kernel {
    pub name: String,
    #[serde(flatten)]
    pub place: Place,
    /// `task`, `NDRange` or `autorun`.
    pub kind: String,
    pub compute_units: u32,
    /// Of all its compute units.
    pub area: Area,
}

/// What one line takes for one purpose, in all of a kernel's compute units.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Use {
    /// Empty for what the kernels share.
    pub kernel: String,
    #[serde(flatten)]
    pub place: Place,
    pub purpose: String,
    /// LUTs, registers, RAM blocks, LUT RAMs and DSP blocks. Fractions are shares of a LUT or of a block.
    pub amounts: [f64; 5],
}

/// One iteration of a loop, or the work outside all loops, when nothing stalls.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Schedule {
    pub kernel: String,
    #[serde(flatten)]
    pub place: Place,
    /// The loops around it and itself. It is 0 for the work outside all loops.
    pub depth: u32,
    /// The number of iterations, where it is a constant.
    pub trips: Option<u64>,
    pub operations: Vec<Operation>,
}

/// The operations of one sort on one line.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Operation {
    #[serde(flatten)]
    pub place: Place,
    pub what: String,
    pub count: u32,
    /// The cycle in which some start, and that which has their result.
    pub spans: Vec<[u64; 2]>,
}

/// A warning or a note of the compiler.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Warning {
    #[serde(flatten)]
    pub place: Place,
    pub message: String,
    pub fix: String,
}

/// Turns `links[2][3]` into `links[][]`, so that the elements of an array share a row.
pub fn without_indices(text: &str) -> String {
    let mut parts = text.split('[');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| {
        let rest = part.trim_start_matches(|character: char| character.is_ascii_digit());
        text + "[" + if rest.starts_with(']') { rest } else { part }
    })
}

impl Report {
    pub fn file(&self, name: &str) -> Option<&SourceFile> {
        self.sources.iter().find(|file| file.name == name)
    }

    /// Gives a place this report's name for its file, which a host may have reached by another path or passed as text.
    pub fn adopt(&self, place: &mut Place) {
        let shared_parts =
            |file: &&SourceFile| file.name.rsplit('/').zip(place.file.rsplit('/')).take_while(|(a, b)| a == b).count();
        let nearest = self.sources.iter().max_by_key(shared_parts);
        if let Some(file) = nearest.filter(|file| self.sources.len() == 1 || shared_parts(file) > 0) {
            place.file = file.name.clone();
        }
    }

    pub fn line_text(&self, place: &Place) -> Option<&str> {
        self.file(&place.file)?.text.lines().nth(place.line.checked_sub(1)? as usize)
    }

    /// The resource of which the greatest share of the device is used, and that share.
    pub fn fullest(&self) -> (&'static str, f64) {
        let rows = self.area.rows().into_iter().zip(self.capacity.rows());
        let shares = rows.map(|((label, used), (_, available))| (label, used as f64 / available.max(1) as f64));
        shares.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
    }

    pub fn fits(&self) -> bool {
        self.fullest().1 <= 1.0
    }
}
