//! What is left of the compiler in a driver that is built without it, and can only load an exported `.aocx`.

use crate::{Binary, Log, Options};
use sluice_board::Board;
use sluice_ir::{Diagnostic, Pos};

pub const EXTENSIONS: &[&str] = &[];

pub enum Source<'a> {
    Text(&'a str),
}

pub fn refuse<T>(log: &mut Log) -> Option<T> {
    let fix = "load the .aocx that `sluice export --system` or `sluice bitstream` wrote";
    log.check(Err(Diagnostic::error("setup", Pos::default(), "this driver has no compiler", fix)))
}

pub fn render(log: &mut Log) -> String {
    log.render()
}

impl Binary {
    pub fn from_source(_: Source, _: &Options, _: &Board, log: &mut Log) -> Option<Self> {
        refuse(log)
    }

    pub fn check(&self, log: &mut Log) -> Option<()> {
        refuse(log)
    }
}
