//! Edits that were compiled, and what each did.

use crate::{Difference, Place};
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display, Formatter};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Advice {
    pub title: String,
    /// What it is meant to improve.
    #[serde(flatten)]
    pub place: Place,
    pub edit: Edit,
    pub caveat: Option<Caveat>,
    pub effect: Difference,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Edit {
    /// A build option to add.
    Option(String),
    /// One line of a source, and the lines that take its place.
    Line { at: Place, old: String, new: Vec<String> },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Caveat {
    Promise,
    Rounding,
}

impl Edit {
    /// Each line of the diff, after its sign.
    pub fn diff(&self) -> Vec<(char, &str)> {
        match self {
            Self::Option(option) => vec![('+', option)],
            Self::Line { old, new, .. } => {
                let removed = (!new.contains(old)).then_some(('-', old.as_str()));
                let kept = new.iter().map(|line| (if line == old { ' ' } else { '+' }, line.as_str()));
                removed.into_iter().chain(kept).collect()
            }
        }
    }
}

impl Display for Caveat {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Promise => "This is a promise that only you can make. If it is false, results are wrong.",
            Self::Rounding => "This changes how results are rounded.",
        })
    }
}

impl Display for Advice {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "{}: {}", self.place, self.title)?;
        self.edit.diff().iter().try_for_each(|(sign, line)| writeln!(out, "  {sign} {line}"))?;
        self.caveat.iter().try_for_each(|caveat| writeln!(out, "  {caveat}"))?;
        self.effect.to_string().lines().try_for_each(|line| writeln!(out, "  {line}"))
    }
}
