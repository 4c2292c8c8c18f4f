//! Respells the vendor's attributes and loop pragmas as annotations, which stock clang evaluates and passes on.
//! Every edit stays on its line, so positions remain the user's.

use crate::Log;
use crate::tokens::{Kind, Token, closing, tokenize, tokenize_line};
use sluice_ir::Diagnostic;
use std::ops::Range;

/// Marks the annotation of a loop pragma, whose first number is the line of its loop.
pub const LOOP_PREFIX: &str = "loop:";
/// Called with each array that the next loop pragma names.
pub const NAMES_ARRAY: &str = "__sluice_names_array";

const ATTRIBUTES: &[&str] = &[
    "autorun",
    "bank_bits",
    "bankwidth",
    "blocking",
    "buffer_location",
    "depth",
    "doublepump",
    "force_pow2_depth",
    "intel_host_accessible",
    "io",
    "local_mem_size",
    "max_global_work_dim",
    "max_replicates",
    "max_work_group_size",
    "memory",
    "merge",
    "num_compute_units",
    "num_simd_work_items",
    "numbanks",
    "numreadports",
    "numwriteports",
    "pipeline_storage",
    "private_copies",
    "register",
    "scheduler_target_fmax_mhz",
    "simple_dual_port",
    "simple_dual_port_memory",
    "singlepump",
    "stall_enable",
    "task",
    "use_stall_enable_clusters",
    "uses_global_work_offset",
];

const LOOP_PRAGMAS: &[&str] = &[
    "disable_loop_pipelining",
    "ii",
    "ivdep",
    "loop_coalesce",
    "max_concurrency",
    "max_interleaving",
    "nofusion",
    "nounroll",
    "pipeline_storage",
    "speculated_iterations",
    "unroll",
];

/// Pragmas that clang itself acts on.
const STANDARD_PRAGMAS: &[&str] = &["GCC", "OPENCL", "STDC", "clang", "message", "once", "pack"];

pub fn respell(text: &str, log: &mut Log) -> String {
    let tokens = tokenize(text, &mut log.sources);
    let mut editor = Editor { text, tokens: &tokens, edits: Vec::new(), log };
    for (at, token) in tokens.iter().enumerate() {
        match (token.kind, token.text) {
            (Kind::Pragma, _) => editor.pragma(at),
            (Kind::Word, "__attribute__" | "__attribute") => editor.attribute_list(at),
            _ => {}
        }
    }
    let mut output = String::from("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n");
    for space in ["private", "local", "global", "constant"] {
        output += &format!("void __attribute__((overloadable)) {NAMES_ARRAY}(const volatile {space} void *);\n");
    }
    output += &format!("void __attribute__((overloadable)) {NAMES_ARRAY}(void);\n");
    editor.edits.sort_by_key(|(range, _)| range.start);
    let mut done = 0;
    for (range, replacement) in editor.edits {
        output.extend([&text[done..range.start], &replacement]);
        done = range.end;
    }
    output + &text[done..]
}

struct Editor<'a> {
    text: &'a str,
    tokens: &'a [Token<'a>],
    edits: Vec<(Range<usize>, String)>,
    log: &'a mut Log,
}

impl Editor<'_> {
    fn replace(&mut self, token: Token, replacement: impl Into<String>) {
        self.edits.push((token.start..token.end(), replacement.into()));
    }

    /// Each annotation gets an argument: for SPIR, clang 19 cannot mix ones with and without.
    fn attribute_list(&mut self, keyword: usize) {
        let tokens = self.tokens;
        let open = Some(keyword + 2).filter(|&open| tokens.get(open).is_some_and(|token| token.text == "("));
        let Some(end) = open.and_then(|open| closing(tokens, open)) else { return };
        let mut at = keyword + 3;
        while at < end {
            let (name, has_arguments) = (tokens[at].text.trim_matches('_'), tokens[at + 1].text == "(");
            if ATTRIBUTES.contains(&name) && has_arguments {
                self.replace(tokens[at], "annotate");
                self.replace(
                    tokens[at + 1],
                    format!("(\"{name}\"{}", if tokens[at + 2].text == ")" { ", \"\"" } else { "," }),
                );
            } else if ATTRIBUTES.contains(&name) {
                self.replace(tokens[at], format!("annotate(\"{name}\", \"\")"));
            }
            at = 1 + if has_arguments { closing(tokens, at + 1).unwrap_or(end) } else { at };
        }
    }

    fn pragma(&mut self, at: usize) {
        let pragma = self.tokens[at];
        let words = tokenize_line(pragma.text, pragma.start, pragma.pos);
        let Some((name, arguments)) = words[2..].split_first() else { return };
        let mut replacement = String::new();
        if name.text == "OPENCL" && arguments.first().is_some_and(|word| word.text == "EXTENSION") {
            // Every supported extension is always on.
        } else if STANDARD_PRAGMAS.contains(&name.text) {
            return;
        } else if !LOOP_PRAGMAS.contains(&name.text) {
            let similar = LOOP_PRAGMAS
                .iter()
                .find(|known| strsim::osa_distance(known, &name.text.to_lowercase()) <= known.len() / 3);
            let fix = similar.map_or("remove it".to_owned(), |known| format!("did you mean `#pragma {known}`?"));
            let message = format!("`#pragma {}` is unknown and has no effect", name.text);
            self.log.diagnostics.push(Diagnostic::warning("unknown-pragma", pragma.pos, message, fix));
        } else if let Some(keyword) = self.loop_after(at) {
            replacement = self.marker(name.text, arguments, keyword.pos.line);
        } else {
            let message = format!("`#pragma {}` has no effect, because no loop follows it", name.text);
            self.log.diagnostics.push(Diagnostic::warning(
                "no-effect",
                pragma.pos,
                message,
                "put it directly before a loop",
            ));
        }
        self.replace(pragma, replacement);
    }

    /// The keyword of the loop that follows a pragma, past labels and other pragmas.
    fn loop_after(&self, pragma: usize) -> Option<Token<'_>> {
        let mut rest = &self.tokens[pragma + 1..];
        loop {
            rest = match rest {
                [keyword, ..] if matches!(keyword.text, "for" | "while" | "do") => return Some(*keyword),
                [other, rest @ ..] if other.kind == Kind::Pragma => rest,
                [label, colon, rest @ ..] if label.kind == Kind::Word && colon.text == ":" => rest,
                _ => return None,
            };
        }
    }

    /// A prefix for the loop's statement that leaves an annotation just before it.
    fn marker(&self, name: &str, arguments: &[Token], line: u32) -> String {
        let span = |tokens: &[Token]| match tokens {
            [first, .., last] => &self.text[first.start..last.end()],
            [only] => &self.text[only.start..only.end()],
            [] => "",
        };
        let arguments = arguments.split(|token| token.text == ";").next().unwrap_or_default();
        // Without a call, clang would fold the condition away.
        let (mut calls, mut values) = (format!("{NAMES_ARRAY}(); "), String::new());
        if name == "ivdep" {
            for at in (1..arguments.len()).filter(|&at| arguments[at].text == "(") {
                let inside = span(&arguments[at..=closing(arguments, at).unwrap_or(at)]);
                match arguments[at - 1].text {
                    "array" => calls += &format!("{NAMES_ARRAY}{inside}; "),
                    "safelen" => values += &format!(", {inside}"),
                    _ => {}
                }
            }
        } else if name == "pipeline_storage" {
            values = format!(", {:?}", span(arguments).trim_matches(['(', ')', '"', ' ']));
        } else if !arguments.is_empty() {
            values = format!(", ({})", span(arguments));
        }
        format!(
            "if (({{ {calls}char __pragma_ __attribute__((annotate(\"{LOOP_PREFIX}{name}\", {line}{values}))); 0; }})) {{}} else"
        )
    }
}
