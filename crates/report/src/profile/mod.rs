//! What the simulator saw of each launch: the contents of a `--profile` file, and its forms as text and as a timeline.

mod file;
mod text;
mod verdict;

pub use file::{Recorder, timeline_path};

use crate::{Limit, Place};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Profile {
    pub launches: Vec<Launch>,
}

/// Why a cycle started no iteration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The bank was moving other words.
    BankFull,
    Turnaround,
    RowMiss,
    Refresh,
    /// The bank had time to spare, but too few reads were under way.
    Latency,
    /// An access takes several bus words, and its unit passes one a cycle.
    UnitWidth,
    Dependence,
    /// Only for an access: what follows it was stalled.
    HeldUp,
    /// The loop's II, or the wait for the iteration before.
    LoopInterval,
    Channel,
    /// Pipelines were filling or draining.
    Filling,
}

pub type CyclesByCause = BTreeMap<Cause, u64>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Launch {
    pub kernel: String,
    pub start_cycle: u64,
    pub cycles: u64,
    pub clock_mhz: f64,
    /// Those in which an innermost loop started an iteration. The rest are the sum of `stalls`.
    pub working_cycles: u64,
    /// By their source, the greatest first.
    pub stalls: Vec<Stall>,
    pub accesses: Vec<Access>,
    pub channels: Vec<Channel>,
    pub memory: Memory,
    pub verdict: Verdict,
    #[serde(skip)]
    pub timeline: Vec<Period>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stall {
    pub cause: Cause,
    #[serde(flatten)]
    pub place: Place,
    /// The buffer, array or channel, if there is one.
    pub subject: String,
    pub cycles: u64,
    /// For a dependence, the earlier access's line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waits_for_line: Option<u32>,
    /// For a channel, the kernel at the end of the chain of waits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pace_set_by: Option<String>,
    /// What limits the II of its loop.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<Limit>,
}

/// Shares are of the launch's cycles.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Access {
    #[serde(flatten)]
    pub place: Place,
    pub buffer: String,
    pub kind: String,
    pub unit: String,
    pub stall_pct: f64,
    /// It had a request, and it had one whose predicate was set.
    pub occupancy_pct: f64,
    pub activity_pct: f64,
    pub idle_pct: f64,
    /// Of the bytes that the kernel used.
    pub bandwidth_mb_s: f64,
    /// The share of the bytes moved that it used.
    pub efficiency_pct: f64,
    pub bus_words: u64,
    pub burst_size: f64,
    pub cache_hit_pct: Option<f64>,
    pub stall_cycles: u64,
    pub stall_cycles_by_cause: CyclesByCause,
    /// The source of most of the cycles in which it was held up.
    pub held_up_by_line: Option<u32>,
}

/// One of the kernel's channel calls.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Channel {
    #[serde(flatten)]
    pub place: Place,
    pub name: String,
    /// `read` or `write`.
    pub kind: String,
    pub stall_pct: f64,
    pub depth: u32,
    pub mean_fill: f64,
    pub max_fill: u64,
}

/// All banks together.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Memory {
    pub banks: u32,
    pub word_bytes: u32,
    pub latency: u32,
    pub peak_mb_s: f64,
    /// The whole words that this launch moved.
    pub read_mb_s: f64,
    pub write_mb_s: f64,
    /// Their share of the peak.
    pub peak_pct: f64,
    /// For each bank, the share of the time in which it moved data for any kernel.
    pub bank_busy_pct: Vec<f64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Verdict {
    /// `pipeline`, `bandwidth`, `wasted_words`, `row_miss`, `turnaround`, `latency`, `unit_width`, `dependence`,
    /// `channel`, `start_up`, or the kind of a loop's [`Limit`].
    pub limit: String,
    pub lines: Vec<u32>,
    /// What limits the launch, how near that limit it is, and what would help.
    pub text: String,
    pub advice: String,
}

/// A stretch of a launch.
#[derive(Clone, Debug, Default)]
pub struct Period {
    pub cycles: u64,
    pub stalls: CyclesByCause,
    /// The bus words of each access.
    pub words: Vec<u64>,
}

impl Cause {
    pub fn is_from_bank(self) -> bool {
        self <= Self::Refresh
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::BankFull => "bank full",
            Self::Turnaround => "turnaround",
            Self::RowMiss => "row miss",
            Self::Refresh => "refresh",
            Self::Latency => "latency not covered",
            Self::UnitWidth => "wider than the bus",
            Self::Dependence => "dependence",
            Self::HeldUp => "held up",
            Self::LoopInterval => "loop interval",
            Self::Channel => "channel",
            Self::Filling => "filling and draining",
        }
    }
}

/// Zero if the whole is.
pub fn percent(part: u64, whole: u64) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}
