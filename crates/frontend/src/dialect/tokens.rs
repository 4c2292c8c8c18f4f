//! Splits preprocessed C into tokens that remember their line in the user's source.

use sluice_ir::{Pos, Sources};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Literal,
    Punctuation,
    /// A whole `#pragma` line.
    Pragma,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    /// Where `text` starts in the input.
    pub start: usize,
    pub pos: Pos,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn is_attribute(&self) -> bool {
        matches!(self.text, "__attribute__" | "__attribute")
    }
}

pub fn tokenize<'a>(text: &'a str, sources: &mut Sources) -> Vec<Token<'a>> {
    let (mut tokens, mut pos, mut start) = (Vec::new(), Pos::default(), 0);
    for line in text.split_inclusive('\n') {
        if let Some((number, name)) = line_marker(line) {
            pos = sources.pos(&name, number);
        } else {
            if line.trim_start().starts_with("#pragma") {
                tokens.push(Token { kind: Kind::Pragma, text: line.trim_end(), start, pos });
            } else {
                tokens.extend(tokenize_line(line, start, pos));
            }
            pos.line += 1;
        }
        start += line.len();
    }
    tokens
}

pub fn tokenize_line(line: &str, start: usize, pos: Pos) -> Vec<Token<'_>> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    let (mut tokens, mut rest) = (Vec::new(), line.trim_start());
    while let Some(first) = rest.chars().next() {
        let (kind, length) = match first {
            '"' | '\'' => (Kind::Literal, quoted_length(rest)),
            _ if is_word(first) => {
                let kind = if first.is_ascii_digit() { Kind::Literal } else { Kind::Word };
                (kind, rest.find(|c| !is_word(c)).unwrap_or(rest.len()))
            }
            _ => (Kind::Punctuation, first.len_utf8()),
        };
        tokens.push(Token { kind, text: &rest[..length], start: start + line.len() - rest.len(), pos });
        rest = rest[length..].trim_start();
    }
    tokens
}

/// The index of the bracket that closes the one at `open`.
pub fn closing(tokens: &[Token], open: usize) -> Option<usize> {
    let mut depth = 0;
    let closes = |token: &Token| {
        match token.text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            _ => {}
        }
        depth == 0
    };
    tokens[open..].iter().position(closes).map(|length| open + length)
}

fn quoted_length(text: &str) -> usize {
    let (bytes, mut at) = (text.as_bytes(), 1);
    while at < bytes.len() && bytes[at] != bytes[0] {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    (at + 1).min(bytes.len())
}

/// Reads `# 12 "file"`, where clang writes bytes outside ASCII in octal.
fn line_marker(line: &str) -> Option<(u32, String)> {
    let (number, quoted) = line.strip_prefix("# ")?.split_once(' ')?;
    let mut rest = quoted.as_bytes().get(1..quoted_length(quoted).checked_sub(1)?)?;
    let mut name = Vec::new();
    loop {
        let (byte, length) = match *rest {
            [b'\\', a @ b'0'..=b'3', b, c, ..] => ((a & 7) << 6 | (b & 7) << 3 | c & 7, 4),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', escaped, ..] => (escaped, 2),
            [plain, ..] => (plain, 1),
            [] => return Some((number.parse().ok()?, String::from_utf8_lossy(&name).into_owned())),
        };
        name.push(byte);
        rest = &rest[length..];
    }
}
