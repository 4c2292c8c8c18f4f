//! Searches for the settings that make a sample run fastest within an area.
//!
//! `search` picks points, a `farm` of processes measures each as a `trial`, and `front` presents the best.

mod budget;
pub mod clock;
mod farm;
mod front;
mod plot;
mod search;
mod slurm;
pub mod trial;

pub use budget::Budget;
pub use farm::{Farm, Workers};
pub use front::{Candidate, Front};
pub use search::{Effort, Search};
