//! The area that a tuned design may take.

use sluice_report::Area;
use std::str::FromStr;

const NAMES: [&str; 5] = ["luts", "registers", "ram_blocks", "lut_rams", "dsps"];
/// A device whose logic is fuller than this seldom routes.
const USUAL_LOGIC_PERCENT: f64 = 80.0;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Limit {
    Count(u64),
    Percent(f64),
}

/// A limit for each of [`NAMES`].
#[derive(Clone, Debug, PartialEq)]
pub struct Budget([Limit; 5]);

impl Default for Budget {
    fn default() -> Self {
        let (logic, all) = (Limit::Percent(USUAL_LOGIC_PERCENT), Limit::Percent(100.0));
        Self([logic, logic, all, logic, all])
    }
}

impl FromStr for Limit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let limit = match text.strip_suffix('%') {
            Some(share) => share.parse().ok().filter(|share| (0.0..=100.0).contains(share)).map(Self::Percent),
            None => text.parse().ok().map(Self::Count),
        };
        limit.ok_or(format!("`{text}` is neither a count nor a share from 0% to 100%"))
    }
}

impl FromStr for Budget {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut budget = Self::default();
        for part in text.split(',') {
            match part.split_once('=') {
                Some((name, limit)) => {
                    let at = NAMES.iter().position(|&known| known == name);
                    budget.0[at.ok_or(format!("`{name}` is not one of {}", NAMES.join(", ")))?] = limit.parse()?;
                }
                None if part.ends_with('%') => budget.0 = [part.parse()?; 5],
                None => return Err(format!("`{part}` is neither a share such as `50%` nor a limit such as `dsps=40`")),
            }
        }
        Ok(budget)
    }
}

impl Budget {
    pub fn of(&self, capacity: &Area) -> Area {
        let [luts, registers, ram_blocks, lut_rams, dsps] = std::array::from_fn(|at| match self.0[at] {
            Limit::Count(count) => count,
            Limit::Percent(share) => (capacity.rows()[at].1 as f64 * share / 100.0) as u64,
        });
        Area { luts, registers, ram_blocks, lut_rams, dsps }
    }
}

/// What an area has too much of.
pub fn excess(area: &Area, limit: &Area) -> Option<String> {
    let ((name, used), (_, most)) = area.rows().into_iter().zip(limit.rows()).find(|(used, most)| used.1 > most.1)?;
    Some(format!("over budget: {used} {name} of {most}"))
}

/// The share of the device that each resource takes.
pub fn shares(area: &Area, capacity: &Area) -> [f64; 5] {
    std::array::from_fn(|at| area.rows()[at].1 as f64 / capacity.rows()[at].1.max(1) as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn later_limits_refine_a_share() {
        let capacity = Area { luts: 1000, registers: 2000, ram_blocks: 10, lut_rams: 100, dsps: 50 };
        let limit = "50%,dsps=7,luts=10%".parse::<Budget>().unwrap().of(&capacity);
        assert_eq!(limit, Area { luts: 100, registers: 1000, ram_blocks: 5, lut_rams: 50, dsps: 7 });
        ["", "50", "101%", "alms=3", "dsps=-1"].iter().for_each(|text| assert!(text.parse::<Budget>().is_err()));
    }
}
