//! What a kernel's `printf` calls leave in their buffer, and the text that it stands for.
//!
//! The buffer starts with two words: the bytes of records so far, and the bytes that there is room for, which a kernel
//! clears when a record does not fit. A record is the number of its [`Print`], then each lane of each argument, all in
//! whole 32-bit words.

use crate::Operator;
use std::sync::Arc;

pub const HEADER_BYTES: usize = 8;
/// A wider field or a longer precision is taken as this.
const MAX_FIELD: usize = 4096;

/// One call in the source.
#[derive(Clone, Debug)]
pub struct Print {
    pub format: Vec<u8>,
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug)]
pub enum Field {
    Numbers {
        lanes: u32,
        width: u32,
    },
    /// A 64-bit address, with the address and bytes of each constant that it can point into.
    Pointer(Vec<(u64, Arc<[u8]>)>),
}

pub struct Output {
    pub text: Vec<u8>,
    /// Whether some calls found the buffer full.
    pub overflowed: bool,
}

/// The start of an empty buffer of this size.
pub fn header(buffer_bytes: usize) -> [u8; HEADER_BYTES] {
    ((buffer_bytes.saturating_sub(HEADER_BYTES).min(i32::MAX as usize) as u64) << 32).to_le_bytes()
}

pub fn decode(prints: &[Print], buffer: &[u8]) -> Output {
    let mut words = buffer.chunks_exact(4).map(|word| u32::from_le_bytes([word[0], word[1], word[2], word[3]]));
    let (used, room) = (words.next().unwrap_or(0), words.next().unwrap_or(0));
    let (mut words, mut text) = (words.take(used as usize / 4).map(u64::from), Vec::new());
    while let Some(print) = words.next().and_then(|number| prints.get(number as usize)) {
        let mut read = |width: u32| (0..width.div_ceil(32)).map(|at| words.next().unwrap_or(0) << (32 * at)).sum();
        let lanes = |field: &Field| match *field {
            Field::Numbers { lanes, width } => (0..lanes).map(|_| read(width)).collect(),
            Field::Pointer(_) => vec![read(64)],
        };
        print.write(&print.fields.iter().map(lanes).collect::<Vec<_>>(), &mut text);
    }
    Output { text, overflowed: room == 0 }
}

impl Print {
    fn write(&self, values: &[Vec<u64>], out: &mut Vec<u8>) {
        let (mut rest, mut arguments) = (&self.format[..], self.fields.iter().zip(values));
        while let Some(at) = rest.iter().position(|&byte| byte == b'%') {
            out.extend(&rest[..at]);
            rest = &rest[at + 1..];
            let spec = Spec::parse(&mut rest, || arguments.next().map_or(0, |(_, lanes)| lanes[0] as i32));
            if spec.conversion == b'%' {
                out.push(b'%');
            } else if let Some((field, lanes)) = arguments.next() {
                out.extend(lanes.iter().map(|&bits| spec.format(field, bits)).collect::<Vec<_>>().join(&b','));
            }
        }
        out.extend(rest);
    }
}

/// A conversion specification.
struct Spec {
    flags: Vec<u8>,
    width: usize,
    precision: Option<usize>,
    /// The bits that a length modifier narrows an integer to.
    bits: u32,
    conversion: u8,
}

fn take<'t>(text: &mut &'t [u8], wanted: &[u8]) -> &'t [u8] {
    let taken;
    (taken, *text) = text.split_at(text.iter().take_while(|byte| wanted.contains(byte)).count());
    taken
}

impl Spec {
    fn parse(text: &mut &[u8], mut argument: impl FnMut() -> i32) -> Self {
        let mut number = |text: &mut &[u8]| match take(text, b"*") {
            [] => take(text, b"0123456789").iter().fold(0, |n, digit| (n * 10 + i32::from(digit - b'0')).min(1 << 20)),
            _ => argument(),
        };
        let bounded = |number: i32| (number.unsigned_abs() as usize).min(MAX_FIELD);
        let (mut flags, width) = (take(text, b"-+ #0").to_vec(), number(text));
        flags.extend((width < 0).then_some(b'-'));
        let precision = (!take(text, b".").is_empty()).then(|| number(text)).filter(|&digits| digits >= 0).map(bounded);
        take(text, b"v0123456789");
        let bits = match take(text, b"hlz") {
            b"hh" => 8,
            b"h" => 16,
            _ => 64,
        };
        Self { flags, width: bounded(width), precision, bits, conversion: text.split_off_first().map_or(b'%', |&c| c) }
    }

    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn format(&self, field: &Field, bits: u64) -> Vec<u8> {
        let width = if let Field::Numbers { width, .. } = *field { width } else { 64 };
        let (prefix, body, takes_zeros) = match (self.conversion.to_ascii_lowercase(), field) {
            (b's', Field::Pointer(texts)) => {
                let text = texts.iter().find_map(|(base, bytes)| bytes.get(bits.checked_sub(*base)? as usize..));
                let text = text.unwrap_or(b"(null)").iter().take_while(|&&byte| byte != 0);
                return self.padded(text.take(self.precision.unwrap_or(usize::MAX)).copied().collect());
            }
            (b'c', _) => return self.padded(vec![bits as u8]),
            (b'f' | b'e' | b'g' | b'a', _) if matches!(width, 16 | 32 | 64) => {
                let real = f64::from_bits(Operator::FConvert.evaluate_float([bits, 0, 0], width, 64));
                let radix = if self.conversion.eq_ignore_ascii_case(&b'a') && real.is_finite() { "0x" } else { "" };
                (format!("{}{radix}", self.sign(real.is_sign_negative())), self.float(real.abs()), real.is_finite())
            }
            _ => {
                let (prefix, digits) = self.integer(bits, width.min(self.bits));
                (prefix.into(), digits, self.precision.is_none())
            }
        };
        let fills = takes_zeros && self.has(b'0') && !self.has(b'-');
        let digits = if fills { self.width.saturating_sub(prefix.len()) } else { 0 };
        let text = format!("{prefix}{body:0>digits$}");
        self.padded(if self.conversion.is_ascii_uppercase() { text.to_ascii_uppercase() } else { text }.into_bytes())
    }

    fn padded(&self, text: Vec<u8>) -> Vec<u8> {
        let spaces = vec![b' '; self.width.saturating_sub(text.len())];
        if self.has(b'-') { [text, spaces] } else { [spaces, text] }.concat()
    }

    fn sign(&self, negative: bool) -> &'static str {
        match () {
            _ if negative => "-",
            _ if self.has(b'+') => "+",
            _ if self.has(b' ') => " ",
            _ => "",
        }
    }

    fn integer(&self, bits: u64, width: u32) -> (&'static str, String) {
        let (unsigned, signed) = (bits << (64 - width) >> (64 - width), (bits as i64) << (64 - width) >> (64 - width));
        let (prefix, digits) = match self.conversion {
            b'd' | b'i' => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
            b'o' if self.has(b'#') && unsigned != 0 => ("", format!("0{unsigned:o}")),
            b'o' => ("", format!("{unsigned:o}")),
            b'x' | b'X' => (if self.has(b'#') && unsigned != 0 { "0x" } else { "" }, format!("{unsigned:x}")),
            b'p' => ("0x", format!("{unsigned:x}")),
            _ => ("", unsigned.to_string()),
        };
        match self.precision {
            Some(0) if unsigned == 0 && !(self.conversion == b'o' && self.has(b'#')) => (prefix, String::new()),
            least => (prefix, format!("{digits:0>0$}", least.unwrap_or(0))),
        }
    }

    fn float(&self, magnitude: f64) -> String {
        if !magnitude.is_finite() {
            return magnitude.to_string().to_lowercase();
        }
        let scientific = |digits: usize| {
            let text = format!("{magnitude:.digits$e}");
            let (mantissa, exponent) = text.split_once('e').expect("the format has an exponent");
            (mantissa.to_owned(), exponent.parse::<i64>().expect("an exponent is a number"))
        };
        let with_suffix = |(mantissa, exponent)| (mantissa, format!("e{exponent:+03}"));
        let (precision, conversion) = (self.precision.unwrap_or(6), self.conversion.to_ascii_lowercase());
        let (mut mantissa, suffix) = match conversion {
            b'f' => (format!("{magnitude:.precision$}"), String::new()),
            b'e' => with_suffix(scientific(precision)),
            b'a' => self.hexadecimal(magnitude),
            _ => {
                let digits = precision.max(1) - 1;
                match scientific(digits) {
                    (_, exponent) if (-4..=digits as i64).contains(&exponent) => {
                        (format!("{magnitude:.0$}", (digits as i64 - exponent) as usize), String::new())
                    }
                    parts => with_suffix(parts),
                }
            }
        };
        let drops_zeros = conversion == b'g' && !self.has(b'#') || conversion == b'a' && self.precision.is_none();
        if drops_zeros && mantissa.contains('.') {
            mantissa = mantissa.trim_end_matches('0').trim_end_matches('.').to_owned();
        }
        let point = if self.has(b'#') && !mantissa.contains('.') { "." } else { "" };
        format!("{mantissa}{point}{suffix}")
    }

    fn hexadecimal(&self, magnitude: f64) -> (String, String) {
        let (field, fraction) = ((magnitude.to_bits() >> 52) as i64, magnitude.to_bits() & ((1 << 52) - 1));
        let (mantissa, digits) = (fraction | u64::from(field > 0) << 52, self.precision.unwrap_or(13));
        let dropped = 4 * 13usize.saturating_sub(digits);
        let to_even = if dropped == 0 { 0 } else { (1 << (dropped - 1)) - 1 + (mantissa >> dropped & 1) };
        let text = format!("{:014x}{}", mantissa + to_even, "0".repeat(digits));
        let point = if digits > 0 { "." } else { "" };
        let exponent = if magnitude == 0.0 { 0 } else { field.max(1) - 1023 };
        (format!("{}{point}{}", &text[..1], &text[1..=digits]), format!("p{exponent:+}"))
    }
}
