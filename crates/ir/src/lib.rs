//! The kernel IR: a tree of loops with predicated bodies, over bit vectors of any width.

mod builder;
pub mod component;
mod diagnostic;
mod evaluate;
mod expr;
pub mod interpret;
mod kernel;
mod launch;
mod log;
mod operator;
mod parse;
mod print;
pub mod printf;
mod rewrite;
pub mod rtl;
mod simplify;
mod source;
mod standstill;
pub mod threads;
mod verify;

pub use builder::Builder;
pub use diagnostic::{Diagnostic, Severity};
pub use evaluate::{mask, to_signed};
pub use expr::{Expr, Graph, bits_for};
pub use kernel::*;
pub use launch::{Argument, Launch, MAX_GROUP_SIZE, NdRange, Stray};
pub use log::Log;
pub use num_bigint::BigUint;
pub use operator::{FloatFormat, Operator};
pub use rewrite::{Pass, Rewriter};
pub use source::{Pos, SourceFile, Sources};
pub use standstill::{Ended, Standstill, Wait, WaitCause};
pub use verify::verify;
