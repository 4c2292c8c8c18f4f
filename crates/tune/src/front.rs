//! The candidates that no other beats in both speed and area, as a table and as files.

use crate::trial::Measured;
use serde::Serialize;
use sluice_compiler::tuning::{Kind, SettingsFile, Tuning};
use std::fmt::{self, Display, Formatter};

/// The characters of the fastest design's bar.
const BAR: f64 = 20.0;

#[derive(Clone, Serialize)]
pub struct Candidate {
    #[serde(rename = "kernels")]
    pub tuning: Tuning,
    /// The one that it is scheduled for.
    pub clock_mhz: f64,
    /// Of the resource that it fills most.
    pub share: f64,
    #[serde(flatten)]
    pub measured: Measured,
}

#[derive(Serialize)]
pub struct Front {
    pub chosen: Candidate,
    /// `None` if the source as it is written is of no use.
    pub untouched: Option<Candidate>,
    /// The modelled front from small to large, then each routed design.
    pub front: Vec<Candidate>,
    /// All that gave right results within the budget.
    pub candidates: Vec<Candidate>,
    pub trials: usize,
}

pub(crate) fn describe(tuning: &Tuning, clock_mhz: f64) -> String {
    let mut parts = vec![format!("{clock_mhz} MHz")];
    for (kernel, choices) in tuning {
        let prefix = if tuning.len() > 1 { format!("{kernel}: ") } else { String::new() };
        for (kind, (subject, value)) in choices.iter().flat_map(|(kind, all)| all.iter().map(move |it| (kind, it))) {
            parts.push(match kind {
                Kind::Unroll => format!("{prefix}line {subject} unrolled x{value}"),
                Kind::Simd => format!("{prefix}{value} lanes for groups of {subject}"),
                Kind::Units => format!("{prefix}{value} compute units"),
                Kind::OnChip => format!("{prefix}`{subject}` copied on chip x{value}"),
                Kind::Banks => format!("{prefix}`{subject}` in {value} banks"),
                Kind::PartialSums => format!("{prefix}`{subject}` in partial sums"),
            });
        }
    }
    parts.join(", ")
}

impl Display for Candidate {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(&describe(&self.tuning, self.clock_mhz))
    }
}

impl Candidate {
    pub fn microseconds(&self) -> f64 {
        self.measured.microseconds()
    }

    fn summary(&self) -> String {
        let Measured { cycles, mhz, is_routed, .. } = self.measured;
        let clock = if is_routed { "routed" } else { "modelled" };
        format!("{cycles} cycles, {:.2} us at a {clock} {mhz:.1} MHz", self.microseconds())
    }

    fn settings(&self, board: Option<&str>) -> String {
        let file = SettingsFile::new(board.map(Into::into), self.clock_mhz, self.tuning.clone());
        format!("# The sample takes {}.\n{}", self.summary(), file.to_text())
    }
}

impl Front {
    pub(crate) fn new(
        mut candidates: Vec<Candidate>,
        chosen: Candidate,
        untouched: Option<Candidate>,
        trials: usize,
    ) -> Self {
        candidates.sort_by(|a, b| a.share.total_cmp(&b.share).then(a.microseconds().total_cmp(&b.microseconds())));
        let (routed, mut front): (Vec<_>, Vec<_>) = candidates.iter().cloned().partition(|it| it.measured.is_routed);
        let mut fastest = f64::INFINITY;
        front.retain(|candidate| {
            let is_faster = candidate.microseconds() < fastest;
            fastest = fastest.min(candidate.microseconds());
            is_faster
        });
        front.extend(routed);
        Self { chosen, untouched, front, candidates, trials }
    }

    /// The name and text of each. `board` is how the user named it.
    pub fn files(&self, board: Option<&str>) -> Vec<(String, String)> {
        let rows = self.front.iter().zip(1..).map(|(it, row)| (format!("front/{row}.toml"), it.settings(board)));
        let others = [
            ("front.json", sluice_report::to_json(self)),
            ("front.svg", crate::plot::draw(self)),
            ("settings.toml", self.chosen.settings(board)),
        ];
        rows.chain(others.map(|(name, text)| (name.into(), text))).collect()
    }
}

impl Display for Front {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let fastest = self.front.iter().map(Candidate::microseconds).fold(f64::INFINITY, f64::min);
        writeln!(out, "The front of {} trials; * marks a routed clock:", self.trials)?;
        writeln!(out, "  #     Cycles   MHz          us  {:20}     LUTs  RAMs  DSPs  Device  Settings", "Speed")?;
        for (candidate, row) in self.front.iter().zip(1..) {
            let (Measured { cycles, mhz, is_routed, area, .. }, time) = (&candidate.measured, candidate.microseconds());
            let (mark, bar) = (if *is_routed { '*' } else { ' ' }, "#".repeat((BAR * fastest / time).ceil() as usize));
            let (luts, rams, dsps, percent) = (area.luts, area.ram_blocks, area.dsps, candidate.share * 100.0);
            write!(out, "{row:3} {cycles:10} {mhz:5.0}{mark} {time:10.2}  {bar:20} ")?;
            writeln!(out, "{luts:8} {rams:5} {dsps:5} {percent:6.1}%  {candidate}")?;
        }
        self.untouched.iter().try_for_each(|untouched| writeln!(out, "Untouched: {}", untouched.summary()))?;
        writeln!(out, "Chosen:    {}\n           {}", self.chosen.summary(), self.chosen)
    }
}
