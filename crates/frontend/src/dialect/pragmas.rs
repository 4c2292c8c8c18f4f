//! Pragmas. One for a loop becomes an annotation just before it.

use super::attributes::loop_pragmas;
use super::tokens::{Kind, Token, closing, tokenize_line};
use super::{Editor, LOOP_PREFIX, NAMES_ARRAY, nearest};
use crate::EXTENSIONS;

/// Pragmas that clang itself acts on.
const STANDARD_PRAGMAS: &[&str] = &["GCC", "OPENCL", "STDC", "clang", "message", "once", "pack"];

/// What else may be enabled. The name of a supported extension is a macro, which has become `1`.
const OTHER_EXTENSIONS: &[&str] = &["1", "all", "cl_intel_printf", "cl_amd_printf"];

impl Editor<'_> {
    pub(super) fn pragma(&mut self, at: usize) {
        let pragma = self.tokens[at];
        let words = tokenize_line(pragma.text, pragma.start, pragma.pos);
        let Some((name, arguments)) = words.get(2..).and_then(<[_]>::split_first) else { return };
        let (name, mut replacement) = (name.text, String::new());
        if let ("OPENCL", [Token { text: "EXTENSION", .. }, extension, rest @ ..]) = (name, arguments) {
            // Every supported extension is always on.
            let known = || EXTENSIONS.iter().chain(OTHER_EXTENSIONS).copied();
            if rest.iter().any(|word| word.text == "enable") && !known().any(|known| known == extension.text) {
                let similar = known().find(|known| strsim::osa_distance(known, extension.text) <= 2);
                let fix = similar.map_or("remove it".to_owned(), |known| format!("did you mean `{known}`?"));
                self.warn("no-effect", pragma.pos, format!("the extension `{}` is not supported", extension.text), fix);
            }
        } else if STANDARD_PRAGMAS.contains(&name) {
            return;
        } else if name == "loop_fuse" {
            let message = "`#pragma loop_fuse` has no effect, because Sluice does not fuse loops".into();
            self.warn("no-effect", pragma.pos, message, "join the loops in the source");
        } else if !loop_pragmas().any(|known| known == name) {
            let fix = match nearest(name, loop_pragmas()) {
                Some(known) => format!("did you mean `#pragma {known}`?"),
                None if name == "HLS" => "it is for Xilinx's compiler; put it under `#ifndef INTELFPGA_CL`".into(),
                None => "remove it".into(),
            };
            self.warn("unknown-pragma", pragma.pos, format!("`#pragma {name}` is unknown and has no effect"), fix);
        } else if let Some(line) = self.line_of_loop_after(at) {
            replacement = self.marker(name, arguments, line);
        } else {
            let message = format!("`#pragma {name}` has no effect, because no loop follows it");
            self.warn("no-effect", pragma.pos, message, "put it directly before a loop");
        }
        self.replace(pragma, replacement);
    }

    /// Looks past labels, attributes and other pragmas.
    fn line_of_loop_after(&self, pragma: usize) -> Option<u32> {
        let mut rest = &self.tokens[pragma + 1..];
        loop {
            rest = match rest {
                [keyword, ..] if matches!(keyword.text, "for" | "while" | "do") => return Some(keyword.pos.line),
                [other, rest @ ..] if other.kind == Kind::Pragma => rest,
                [label, colon, rest @ ..] if label.kind == Kind::Word && colon.text == ":" => rest,
                [keyword, _, ..] if keyword.is_attribute() => &rest[closing(rest, 1)? + 1..],
                _ => return None,
            };
        }
    }

    /// A prefix for the loop's statement that leaves an annotation just before it.
    fn marker(&mut self, name: &str, arguments: &[Token], line: u32) -> String {
        let arguments = arguments.split(|token| token.text == ";").next().unwrap_or_default();
        // Without a call, clang would fold the condition away.
        let (mut calls, mut values) = (format!("{NAMES_ARRAY}(); "), String::new());
        if name == "ivdep" {
            let mut rest = arguments;
            while let [clause, after @ ..] = rest {
                let end = after.first().filter(|open| open.text == "(").and_then(|_| closing(rest, 1)).unwrap_or(0);
                let inside = self.span(&rest[1..=end]);
                match clause.text {
                    "array" if end > 0 => calls += &format!("{NAMES_ARRAY}{inside}; "),
                    "safelen" if end > 0 => values += &format!(", {inside}"),
                    "," => {}
                    other => {
                        // Without its clause the promise would be wider than the user's.
                        let message = format!("this `#pragma ivdep` has no effect, because `{other}` is unknown");
                        self.warn("unknown-pragma", clause.pos, message, "write `safelen(N)` or `array(name)`");
                        return String::new();
                    }
                }
                rest = &rest[end + 1..];
            }
        } else if name == "pipeline_storage" {
            values = format!(", {:?}", self.span(arguments).trim_matches(['(', ')', '"', ' ']));
        } else if !arguments.is_empty() {
            values = format!(", ({})", self.span(arguments));
        }
        let annotation = format!("__attribute__((annotate(\"{LOOP_PREFIX}{name}\", {line}{values})))");
        format!("if (({{ {calls}char __pragma_ {annotation}; 0; }})) {{}} else")
    }
}
