//! Reads the mangled names of OpenCL's overloaded built-in functions.

pub struct Overload<'a> {
    pub name: &'a str,
    /// The element type of the first parameter, behind any pointer or vector.
    pub element: Element,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Element {
    Signed,
    Unsigned,
    Float,
}

pub fn demangle(symbol: &str) -> Overload<'_> {
    let counted = |text: &'_ str| {
        let digits = text.find(|c: char| !c.is_ascii_digit())?;
        Some((digits, digits + text[..digits].parse::<usize>().ok()?))
    };
    let Some((rest, (start, end))) = symbol.strip_prefix("_Z").and_then(|rest| Some((rest, counted(rest)?))) else {
        return Overload { name: symbol, element: Element::Signed };
    };
    let mut params = &rest[end..];
    let element = loop {
        params = match params.as_bytes() {
            [b'P' | b'K' | b'V' | b'r', ..] => &params[1..],
            [b'U', ..] => &params[1 + counted(&params[1..]).map_or(0, |(_, end)| end)..],
            [b'D', b'v', ..] => params.split_once('_').map_or("", |(_, element)| element),
            [b'f' | b'd', ..] | [b'D', b'h', ..] => break Element::Float,
            [b'h' | b't' | b'j' | b'm', ..] => break Element::Unsigned,
            _ => break Element::Signed,
        };
    };
    Overload { name: &rest[start..end], element }
}
