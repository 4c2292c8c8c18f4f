//! Errors and warnings about the user's source.

use crate::{Pos, Sources};
use std::fmt::Write;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    /// A stable name, listed in `docs/diagnostics.md`.
    pub code: &'static str,
    pub pos: Pos,
    pub message: String,
    pub notes: Vec<(Pos, String)>,
    pub fix: String,
}

impl Diagnostic {
    pub fn error(code: &'static str, pos: Pos, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { severity: Severity::Error, code, pos, message: message.into(), notes: Vec::new(), fix: fix.into() }
    }

    pub fn warning(code: &'static str, pos: Pos, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, pos, message, fix) }
    }

    pub fn with_note(mut self, pos: Pos, note: impl Into<String>) -> Self {
        self.notes.push((pos, note.into()));
        self
    }

    pub fn render(&self, sources: &Sources) -> String {
        let severity = match self.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
        };
        let mut text = String::new();
        let mut entry = |pos: Pos, label: &str, message: &str| {
            if pos.is_known() {
                let _ = write!(text, "{}: ", sources.locate(pos));
            }
            let _ = writeln!(text, "{label}: {message}");
            if let Some(line) = sources.line_text(pos) {
                let _ = writeln!(text, "{:>5} | {}", pos.line, line.trim_end());
            }
        };
        entry(self.pos, severity, &format!("{} [{}]", self.message, self.code));
        for (pos, note) in &self.notes {
            entry(*pos, "note", note);
        }
        text + &format!("  fix: {}\n", self.fix)
    }
}
