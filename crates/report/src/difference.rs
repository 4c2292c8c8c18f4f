//! What changed between two builds.

use crate::{Area, Loop, Place, Report};
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display, Formatter};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Difference {
    /// Those whose II differs.
    pub loops: Vec<LoopChange>,
    pub area_before: Area,
    pub area_after: Area,
}

/// An II is `None` where the build has no such loop, or unrolls it fully.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LoopChange {
    pub kernel: String,
    #[serde(flatten)]
    pub place: Place,
    pub before: Option<u64>,
    pub after: Option<u64>,
}

impl LoopChange {
    /// A new loop is held to II 1.
    pub fn is_worse(&self) -> bool {
        self.after.unwrap_or(1) > self.before.unwrap_or(1)
    }
}

impl Difference {
    /// Lines move as a file is edited, so loops are paired by their text first, and the rest in their order.
    pub fn between<'a>(before: &'a Report, after: &'a Report) -> Self {
        let mut unpaired: Vec<&Loop> = before.loops.iter().collect();
        let mut pairs: Vec<(Option<&Loop>, &Loop)> = after.loops.iter().map(|new| (None, new)).collect();
        let text = |report: &'a Report, row: &Loop| report.line_text(&row.place).map(str::trim);
        for by_text in [true, false] {
            for (old, new) in pairs.iter_mut().filter(|(old, _)| old.is_none()) {
                let at = unpaired
                    .iter()
                    .position(|old| old.kernel == new.kernel && (!by_text || text(before, old) == text(after, new)));
                *old = at.map(|at| unpaired.remove(at));
            }
        }
        let change = |row: &Loop, before, after| LoopChange {
            kernel: row.kernel.clone(),
            place: row.place.clone(),
            before,
            after,
        };
        let kept = pairs.into_iter().map(|(old, new)| change(new, old.and_then(|old| old.ii), new.ii));
        let loops = kept.chain(unpaired.into_iter().map(|old| change(old, old.ii, None)));
        Self {
            loops: loops.filter(|change| change.before != change.after).collect(),
            area_before: before.area,
            area_after: after.area,
        }
    }

    /// Each resource whose amount differs, before and after.
    pub fn resources(&self) -> impl Iterator<Item = (&'static str, u64, u64)> {
        let rows = self.area_before.rows().into_iter().zip(self.area_after.rows());
        rows.map(|((label, before), (_, after))| (label, before, after)).filter(|(_, before, after)| before != after)
    }

    /// The resources that grew by more than this percentage.
    pub fn grown(&self, percent: f64) -> impl Iterator<Item = &'static str> {
        let has_grown = move |before: u64, after: u64| after as f64 > before as f64 * (1.0 + percent / 100.0);
        self.resources().filter_map(move |(label, before, after)| has_grown(before, after).then_some(label))
    }
}

impl Display for LoopChange {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let [before, after] = [self.before, self.after].map(|ii| ii.map_or("no loop".into(), |ii| format!("II {ii}")));
        write!(out, "{before} -> {after}")
    }
}

impl Display for Difference {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        for change in &self.loops {
            writeln!(out, "{}  {}  {change}", change.kernel, change.place)?;
        }
        for (label, before, after) in self.resources() {
            writeln!(out, "{label:<11}{before:>9} -> {after:<9} ({:+})", after as i64 - before as i64)?;
        }
        Ok(())
    }
}
