//! Reads the mangled names of OpenCL's overloaded built-in functions.

pub struct Overload<'a> {
    pub name: &'a str,
    /// The element type of the first parameter, behind any pointer or vector.
    pub element: Element,
    /// The size of the first parameter, or of what it points to.
    pub bytes: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Element {
    Signed,
    Unsigned,
    Float,
}

/// Splits a leading number from a text.
fn number(text: &str) -> Option<(usize, &str)> {
    let (digits, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    Some((digits.parse().ok()?, rest))
}

/// Splits a name that starts with its length from a text.
fn counted(text: &str) -> Option<(&str, &str)> {
    number(text).and_then(|(length, rest)| rest.split_at_checked(length))
}

/// `None` for a symbol that is not mangled.
pub fn demangle(symbol: &str) -> Option<Overload<'_>> {
    let ((name, mut params), mut lanes) = (counted(symbol.strip_prefix("_Z")?)?, 1);
    let (element, bytes) = loop {
        params = match params.as_bytes() {
            [b'P' | b'K' | b'V' | b'r' | b'_', ..] => &params[1..],
            [b'U', ..] => counted(&params[1..])?.1,
            [b'D', b'v', ..] => {
                (lanes, params) = number(&params[2..])?;
                params
            }
            [b'D', b'h', ..] => break (Element::Float, 2),
            [b'f', ..] => break (Element::Float, 4),
            [b'd', ..] => break (Element::Float, 8),
            [b'h', ..] => break (Element::Unsigned, 1),
            [b't', ..] => break (Element::Unsigned, 2),
            [b'j', ..] => break (Element::Unsigned, 4),
            [b'm', ..] => break (Element::Unsigned, 8),
            [b's', ..] => break (Element::Signed, 2),
            [b'i', ..] => break (Element::Signed, 4),
            [b'l', ..] => break (Element::Signed, 8),
            _ => break (Element::Signed, 1),
        };
    };
    Some(Overload { name, element, bytes: bytes * lanes.next_power_of_two() as u32 })
}
