//! Loops, and why each has its II.

use crate::Place;
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display, Formatter};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loop {
    pub kernel: String,
    #[serde(flatten)]
    pub place: Place,
    /// `pipelined`, `interleaved`, `unrolled`, `work-items`, `work-groups` or `copy`.
    pub kind: String,
    /// `None` if it is fully unrolled.
    pub ii: Option<u64>,
    pub limit: Option<Limit>,
    /// The cycles that one iteration takes from start to end, if nothing stalls.
    pub latency: Option<u64>,
    /// What was done to reach the II, and what it does not count.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limit {
    /// `recurrence`, `memory`, `port`, `channel`, `exit` or `pragma`.
    pub kind: String,
    pub name: String,
    pub lines: Vec<u32>,
    /// What must happen, in order, before the next iteration can go on.
    pub cycle: Vec<Step>,
    pub cure: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    #[serde(flatten)]
    pub place: Place,
    pub what: String,
    /// A fraction is logic that shares a cycle.
    pub cycles: f64,
}

impl Display for Limit {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let name = &self.name;
        match self.kind.as_str() {
            "recurrence" => write!(out, "each iteration needs `{name}` from the one before")?,
            "memory" => write!(out, "an access to `{name}` waits for one in an earlier iteration")?,
            "port" => write!(out, "accesses to `{name}` share a port")?,
            "channel" => write!(out, "channel `{name}` moves one word a cycle, and its calls keep their order")?,
            "pragma" => write!(out, "`#pragma {name}` asks for it")?,
            _ => write!(out, "each iteration waits for the exit test of the one before")?,
        }
        let lines: Vec<String> = self.lines.iter().map(u32::to_string).collect();
        write!(out, " (line{} {})", if lines.len() == 1 { "" } else { "s" }, lines.join(", "))
    }
}

impl Display for Step {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{}: {} cycle{}", self.what, self.cycles, if self.cycles == 1.0 { "" } else { "s" })
    }
}

impl Limit {
    /// The cycle and the cure, a line each.
    pub fn details(&self) -> impl Iterator<Item = String> {
        self.cycle.iter().map(|step| format!("{}  {step}", step.place)).chain([format!("cure: {}", self.cure)])
    }
}
