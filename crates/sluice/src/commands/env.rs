//! `sluice env`.

use crate::Outcome;
use crate::installation::{Installation, quote};

pub fn run() -> Outcome {
    for (name, value) in Installation::unpack()?.environment()? {
        println!("export {name}={}", quote(&value));
    }
    Ok(())
}
