//! The contents of a buffer, with the type that they are shown as.

use half::f16;
use std::fmt::{self, Display, Formatter};

/// A type of number, with NumPy's letter for its kind: `i`, `u` or `f`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    pub kind: char,
    pub bytes: usize,
}

const OPENCL_NAMES: [(&str, char, usize); 11] = [
    ("char", 'i', 1),
    ("uchar", 'u', 1),
    ("short", 'i', 2),
    ("ushort", 'u', 2),
    ("int", 'i', 4),
    ("uint", 'u', 4),
    ("long", 'i', 8),
    ("ulong", 'u', 8),
    ("half", 'f', 2),
    ("float", 'f', 4),
    ("double", 'f', 8),
];

impl Element {
    fn all() -> impl Iterator<Item = (&'static str, Self)> {
        OPENCL_NAMES.into_iter().map(|(name, kind, bytes)| (name, Self { kind, bytes }))
    }

    pub fn new(kind: char, bytes: usize) -> Option<Self> {
        Self::all().map(|(_, element)| element).find(|&element| element == Self { kind, bytes })
    }

    /// From `f32` or from `float`.
    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|(opencl, element)| *opencl == name || element.to_string() == name).map(|(_, element)| element)
    }

    /// That of a parameter's type, such as `float4*`, unless it is a struct or has a name of the user's.
    pub fn of_type(type_name: &str) -> Option<Self> {
        let base = type_name.trim_end_matches(|letter: char| letter == '*' || letter.is_ascii_digit());
        Self::all().find(|(opencl, _)| *opencl == base).map(|(_, element)| element)
    }

    /// An integer wraps round.
    pub fn encode(self, number: f64) -> Vec<u8> {
        match (self.kind, self.bytes) {
            ('f', 2) => f16::from_f64(number).to_le_bytes().into(),
            ('f', 4) => (number as f32).to_le_bytes().into(),
            ('f', _) => number.to_le_bytes().into(),
            _ => (number as i128).to_le_bytes()[..self.bytes].into(),
        }
    }

    /// The bytes of a list of numbers with commas between them.
    pub fn parse(self, list: &str) -> Result<Vec<u8>, String> {
        let bits = 8 * self.bytes;
        let one = |text: &str| match self.kind {
            'f' => text.parse().ok().map(|number| self.encode(number)),
            _ => {
                let whole = text.strip_prefix("0x").map_or(text.parse(), |digits| i128::from_str_radix(digits, 16));
                let fits = |whole: &i128| (-1 << (bits - 1)..1 << bits).contains(whole);
                whole.ok().filter(fits).map(|whole| whole.to_le_bytes()[..self.bytes].into())
            }
        };
        let numbers = list.split(',').map(|text| one(text).ok_or(format!("`{text}` is not a number of type {self}")));
        numbers.collect::<Result<Vec<_>, _>>().map(|numbers| numbers.concat())
    }

    fn show(self, bytes: &[u8]) -> String {
        let bits = bytes.iter().rev().fold(0u64, |bits, &byte| bits << 8 | u64::from(byte));
        let unused = 64 - 8 * self.bytes;
        match (self.kind, self.bytes) {
            ('f', 2) => format!("{:?}", f16::from_bits(bits as u16)),
            ('f', 4) => format!("{:?}", f32::from_bits(bits as u32)),
            ('f', _) => format!("{:?}", f64::from_bits(bits)),
            ('i', _) => ((bits as i64) << unused >> unused).to_string(),
            _ => bits.to_string(),
        }
    }
}

impl Display for Element {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{}{}", self.kind, 8 * self.bytes)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array {
    pub element: Element,
    /// Outermost first.
    pub shape: Vec<usize>,
    pub bytes: Vec<u8>,
}

/// How many elements are shown at each end.
const SHOWN: usize = 4;

impl Array {
    /// A buffer's offsets have 32 bits.
    pub fn size(element: Element, shape: &[usize]) -> Result<usize, String> {
        let bytes = shape.iter().try_fold(element.bytes, |bytes, &size| bytes.checked_mul(size));
        bytes.filter(|&bytes| bytes <= u32::MAX as usize).ok_or("a buffer must be smaller than 4 GiB".into())
    }

    /// The element at a place in row-major order.
    pub fn show(&self, at: usize) -> String {
        self.element.show(&self.bytes[at * self.element.bytes..][..self.element.bytes])
    }

    /// A place as `[row][column]`.
    pub fn subscripts(&self, mut at: usize) -> String {
        let subscript = |&size: &usize| {
            let index = at % size;
            at /= size;
            format!("[{index}]")
        };
        self.shape.iter().rev().map(subscript).collect::<Vec<_>>().into_iter().rev().collect()
    }

    /// The places where the bits differ from those of an array of the same type.
    pub fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = usize> + 'a {
        let pairs = self.bytes.chunks(self.element.bytes).zip(other.bytes.chunks(self.element.bytes));
        pairs.enumerate().filter(|(_, (ours, theirs))| ours != theirs).map(|(at, _)| at)
    }
}

impl Display for Array {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let count = self.bytes.len() / self.element.bytes;
        let show = |places: std::ops::Range<usize>| places.map(|at| self.show(at)).collect::<Vec<_>>().join(" ");
        let shape: Vec<_> = self.shape.iter().map(usize::to_string).collect();
        write!(out, "{}[{}] = ", self.element, shape.join(","))?;
        match count > 4 * SHOWN {
            true => write!(out, "{} ... {}", show(0..SHOWN), show(count - SHOWN..count)),
            false => out.write_str(&show(0..count)),
        }
    }
}
