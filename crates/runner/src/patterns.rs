//! Generators of test data.

use crate::{Array, Element};
use fastrand::Rng;

const PATTERNS: &str = "zero, bits, fill:X, ramp:STEP, below:N, within:X, runs:N or steps:N";

pub fn generate(element: Element, shape: Vec<usize>, pattern: &str, random: &mut Rng) -> Result<Array, String> {
    let size = Array::size(element, &shape)?;
    let unknown = || format!("`{pattern}` is not a pattern: choose {PATTERNS}");
    let (name, parameter) = match pattern.split_once(':') {
        Some((name, parameter)) => (name, Some(parameter.parse::<f64>().map_err(|_| unknown())?)),
        None => (pattern, None),
    };
    // Each gives an element from its index and the one before.
    let mut next: Box<dyn FnMut(usize, f64) -> f64> = match (name, parameter) {
        ("zero", None) => return Ok(Array { element, shape, bytes: vec![0; size] }),
        ("bits", None) => return Ok(Array { element, shape, bytes: (0..size).map(|_| random.u8(..)).collect() }),
        ("fill", Some(value)) => Box::new(move |_, _| value),
        ("ramp", Some(step)) => Box::new(move |index, _| index as f64 * step),
        ("below", Some(limit)) => Box::new(move |_, _| (random.f64() * limit).floor()),
        ("within", Some(limit)) => Box::new(move |_, _| (random.f64() * 2.0 - 1.0) * limit),
        ("runs", Some(keys)) => {
            Box::new(move |_, last| if random.u8(..4) > 0 { last } else { (random.f64() * keys).floor() })
        }
        ("steps", Some(most)) => {
            Box::new(move |index, last| if index == 0 { 0.0 } else { last + (random.f64() * (most + 1.0)).floor() })
        }
        _ => return Err(unknown()),
    };
    let mut last = 0.0;
    let encoded = |index| {
        last = next(index, last);
        element.encode(last)
    };
    Ok(Array { element, shape, bytes: (0..size / element.bytes).flat_map(encoded).collect() })
}
