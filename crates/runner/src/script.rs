//! Launches as words: `KERNEL ARGUMENT...`, with `and` before one that runs at the same time, and `then` before one
//! that waits for all before it.

use crate::{Array, Element, npy, patterns};
use fastrand::Rng;
use sluice_ir::NdRange;

pub struct Script {
    /// The calls of a stage run together.
    pub stages: Vec<Vec<Call>>,
}

pub struct Call {
    pub kernel: String,
    pub range: NdRange,
    /// Whether `range` has a group size that was asked for.
    pub has_group: bool,
    pub values: Vec<Value>,
}

pub enum Value {
    Scalar(Vec<u8>),
    /// Numbers that take the type of their parameter.
    Untyped(String),
    Buffer(Array),
    Local(u32),
    /// The buffer of an earlier argument of this call.
    Same(usize),
    /// The buffer last passed to a parameter of this name.
    Named(String),
}

impl Script {
    pub fn parse(words: &[&str], seed: u64) -> Result<Self, String> {
        let mut random = Rng::with_seed(seed);
        let stage =
            |words: &[&str]| words.split(|&word| word == "and").map(|words| Call::parse(words, &mut random)).collect();
        Ok(Self { stages: words.split(|&word| word == "then").map(stage).collect::<Result<_, _>>()? })
    }
}

impl Call {
    fn parse(words: &[&str], random: &mut Rng) -> Result<Self, String> {
        let (&kernel, words) = words.split_first().ok_or("each launch starts with the name of a kernel")?;
        let mut call = Self { kernel: kernel.into(), range: NdRange::TASK, has_group: false, values: Vec::new() };
        for word in words {
            call.take(word, random).map_err(|reason| format!("in `{word}`: {reason}"))?;
        }
        Ok(call)
    }

    fn take(&mut self, word: &str, random: &mut Rng) -> Result<(), String> {
        let value = match word.split_once('=') {
            _ if word.ends_with(".npy") => {
                Value::Buffer(npy::decode(&std::fs::read(word).map_err(|error| error.to_string())?)?)
            }
            None => word.strip_prefix('@').map_or(Value::Untyped(word.into()), |name| Value::Named(name.into())),
            Some(("local", bytes)) => Value::Local(count(bytes)?),
            Some(("same", index)) => Value::Same(count(index)?),
            Some((name @ ("global" | "group" | "offset"), sizes)) => return self.set_range(name, &counts(sizes)?),
            Some((name, rest)) => match name.strip_suffix(']').and_then(|name| name.split_once('[')) {
                Some((name, shape)) => Value::Buffer(patterns::generate(element(name)?, counts(shape)?, rest, random)?),
                None => Value::Scalar(element(name)?.parse(rest)?),
            },
        };
        self.values.push(value);
        Ok(())
    }

    fn set_range(&mut self, name: &str, sizes: &[u32]) -> Result<(), String> {
        let field = match name {
            "global" => &mut self.range.global,
            "group" => &mut self.range.local,
            _ => &mut self.range.offset,
        };
        field.get_mut(..sizes.len()).ok_or("a range has at most three dimensions")?.copy_from_slice(sizes);
        self.range.dimensions = self.range.dimensions.max(sizes.len() as u32);
        self.has_group |= name == "group";
        Ok(())
    }
}

fn element(name: &str) -> Result<Element, String> {
    let hint = "arguments go in the order of the parameters, without their names";
    Element::named(name).ok_or(format!("`{name}` is not a type such as `i32` or `float`; {hint}"))
}

fn count<T: std::str::FromStr>(text: &str) -> Result<T, String> {
    text.parse().map_err(|_| format!("`{text}` is not a count"))
}

fn counts<T: std::str::FromStr>(list: &str) -> Result<Vec<T>, String> {
    list.split(',').map(count).collect()
}
