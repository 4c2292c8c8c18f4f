//! Legal, distinct Verilog names from the user's own.

use rustc_hash::FxHashMap;

/// Longer names are cut, to stay within what tools accept.
const MAX_LENGTH: usize = 96;

/// The text with every character that a Verilog name cannot have replaced.
pub fn identifier(text: &str) -> String {
    let legal: String =
        text.chars().take(MAX_LENGTH).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    if legal.starts_with(|c: char| c.is_ascii_alphabetic()) { legal } else { format!("n{legal}") }
}

/// Text for a `//` comment. The caller puts words of its own first, so that no tool takes it for a directive.
pub fn comment(text: &str) -> String {
    let plain: String =
        text.chars().map(|c| if c == ' ' || c.is_ascii_graphic() && c != '\\' { c } else { '?' }).collect();
    plain.replace("translate_o", "translate o")
}

#[derive(Default)]
pub struct Names(FxHashMap<String, u32>);

impl Names {
    pub fn unique(&mut self, wanted: &str) -> String {
        let base = identifier(wanted);
        let mut name = base.clone();
        while self.0.contains_key(&name) {
            let suffix = self.0.entry(base.clone()).or_default();
            *suffix += 1;
            name = format!("{base}_{suffix}");
        }
        self.0.insert(name.clone(), 0);
        name
    }
}
