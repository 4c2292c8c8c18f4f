//! `sluice env`.

use crate::Outcome;
use crate::installation::{Installation, OTHER_DRIVERS, quote};

pub fn run() -> Outcome {
    for (name, value) in Installation::unpack()?.environment()? {
        println!("export {name}={}", quote(&value));
    }
    println!("unset {OTHER_DRIVERS}");
    Ok(())
}
