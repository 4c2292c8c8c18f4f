//! Respells the vendor's dialect as standard OpenCL C with annotations, which stock clang evaluates and passes on.
//! Every edit stays on its line, so positions remain the user's.

pub mod attributes;
mod declarations;
mod pragmas;
pub mod tokens;

use crate::{EXTENSIONS, Log};
use sluice_ir::{Diagnostic, Pos};
use std::ops::Range;
use tokens::{Kind, Token, tokenize};

/// Marks the annotation of a loop pragma, whose first number is the line of its loop.
pub const LOOP_PREFIX: &str = "loop:";
/// Called with each array that the next loop pragma names.
pub const NAMES_ARRAY: &str = "__sluice_names_array";
/// `(channel, blocks, &value)`; each gives whether the value moved.
pub const RECEIVE: &str = "__sluice_receive";
pub const SEND: &str = "__sluice_send";
/// Gives a `__local` pointer to a private variable, which that makes `__local`.
pub const AS_LOCAL: &str = "__sluice_as_local";
/// Starts the name of each work-group function.
pub const COLLECTIVE_PREFIX: &str = "work_group_";

/// Marks each channel's variable, before annotations can be read.
pub const CHANNEL_SECTION: &str = "channel";
pub const APINT_HEADER: &str = "ihc_apint.h";

/// The vendor's built-ins. Each is defined only for a source that calls it and does not define it.
const MACROS: &[(&[&str], &str)] = &[
    (
        &["read_channel_intel", "read_channel_altera"],
        "(c) ({ __typeof_unqual__(*(c)) __in_; __sluice_receive(c, 1, &__in_); __in_; })",
    ),
    (
        &["read_channel_nb_intel", "read_channel_nb_altera"],
        "(c, valid) ({ __typeof_unqual__(*(c)) __in_; *(valid) = __sluice_receive(c, 0, &__in_); __in_; })",
    ),
    (
        &["write_channel_intel", "write_channel_altera"],
        "(c, ...) ({ __typeof_unqual__(*(c)) __out_ = __VA_ARGS__; (void)__sluice_send(c, 1, &__out_); })",
    ),
    (
        &["write_channel_nb_intel", "write_channel_nb_altera"],
        "(c, ...) ({ __typeof_unqual__(*(c)) __out_ = __VA_ARGS__; __sluice_send(c, 0, &__out_); })",
    ),
    (
        &["read_pipe"],
        "(p, to) ({ __typeof_unqual__(*(p)) __in_; __sluice_receive(p, 0, &__in_) ? (*(to) = __in_, 0) : -1; })",
    ),
    (&["write_pipe"], "(p, from) ({ __typeof_unqual__(*(p)) __out_ = *(from); __sluice_send(p, 0, &__out_) - 1; })"),
    (&["work_group_barrier"], "(flags, ...) barrier(flags)"),
    (&["__fpga_reg"], "(...) (__VA_ARGS__)"),
    (&["__pipelined_load", "__prefetching_load", "__burst_coalesced_load"], "(p) (*(p))"),
    (&["__burst_coalesced_cached_load"], "(p, bytes) (*(p))"),
    (&["__pipelined_store", "__burst_coalesced_store"], "(p, ...) ((void)(*(p) = __VA_ARGS__))"),
];

pub fn respell(text: &str, log: &mut Log) -> String {
    let tokens = tokenize(text, &mut log.sources);
    let mut editor = Editor { text, tokens: &tokens, edits: Vec::new(), log };
    for (at, token) in tokens.iter().enumerate() {
        match token.kind {
            Kind::Pragma => editor.pragma(at),
            _ if token.is_attribute() => editor.attribute_list(at),
            _ if matches!(token.text, "ap_int" | "ap_uint") => editor.sized_integer(at),
            _ => {}
        }
    }
    let own_functions = editor.declarations();
    let mut output = prelude(|name| !own_functions.contains(&name) && text.contains(name));
    // Clang's own folder of headers is the only one with this in its path.
    if text.contains(&format!("/clang/19/include/{APINT_HEADER}\"")) {
        output.extend((2..=64).map(|bits| format!("typedef _BitInt({bits}) int{bits}_t;")));
        output.extend((1..=64).map(|bits| format!("typedef unsigned _BitInt({bits}) uint{bits}_t;")));
        output += "\n";
    }
    editor.edits.sort_by_key(|(range, _)| (range.start, range.end));
    let mut done = 0;
    for (range, replacement) in editor.edits {
        // An edit inside one that replaces more is moot.
        if range.start >= done {
            output.extend([&text[done..range.start], &replacement]);
            done = range.end;
        }
    }
    output + &text[done..]
}

fn prelude(is_called: impl Fn(&str) -> bool) -> String {
    let mut text =
        String::from("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n");
    // Clang declares a built-in only under the macro of its extension or feature.
    for feature in EXTENSIONS.iter().chain(&["__opencl_c_named_address_space_builtins"]) {
        text += &format!("#define {feature} 1\n");
    }
    for space in ["private", "local", "global", "constant"] {
        text += &format!("void __attribute__((overloadable)) {NAMES_ARRAY}(const volatile {space} void *);\n");
    }
    text += &format!("void __attribute__((overloadable)) {NAMES_ARRAY}(void);\n");
    for call in [RECEIVE, SEND] {
        text += &format!("bool {call}(constant void *, int, private void *);\n");
    }
    text += &format!("local void *{AS_LOCAL}(const volatile private void *);\n");
    text += "unsigned long __attribute__((overloadable, const)) get_compute_id(unsigned);\n";
    for (names, definition) in MACROS {
        text.extend(names.iter().filter(|name| is_called(name)).map(|name| format!("#define {name}{definition}\n")));
    }
    text.extend(collectives(is_called));
    text
}

/// The prototypes of those work-group functions that are called. Clang has them only for OpenCL C 2.0.
fn collectives(is_called: impl Fn(&str) -> bool) -> impl Iterator<Item = String> {
    const TYPES: &[&str] = &["int", "unsigned", "long", "unsigned long", "half", "float", "double"];
    let operations = ["reduce", "scan_inclusive", "scan_exclusive"]
        .into_iter()
        .flat_map(|kind| ["add", "min", "max"].map(|operation| (format!("{kind}_{operation}"), TYPES, 0)));
    let votes = ["all", "any"].map(|name| (name.to_owned(), &TYPES[..1], 0));
    let broadcasts = (1..=3).map(|ids| ("broadcast".to_owned(), TYPES, ids));
    let named = operations
        .chain(votes)
        .chain(broadcasts)
        .map(|(name, types, ids)| (format!("{COLLECTIVE_PREFIX}{name}"), types, ids));
    named.filter(move |(name, ..)| is_called(name)).flat_map(|(name, types, ids)| {
        types.iter().map(move |ty| {
            format!("{ty} __attribute__((overloadable)) {name}({ty}{});\n", ", unsigned long".repeat(ids))
        })
    })
}

struct Editor<'a> {
    text: &'a str,
    tokens: &'a [Token<'a>],
    edits: Vec<(Range<usize>, String)>,
    log: &'a mut Log,
}

impl<'a> Editor<'a> {
    fn replace(&mut self, token: Token, replacement: impl Into<String>) {
        self.edits.push((token.start..token.end(), replacement.into()));
    }

    fn insert(&mut self, at: usize, text: impl Into<String>) {
        self.edits.push((at..at, text.into()));
    }

    /// The text of a token, or nothing past the end.
    fn word(&self, at: usize) -> &'a str {
        self.tokens.get(at).map_or("", |token| token.text)
    }

    /// The text from the first token to the last, on one line.
    fn span(&self, tokens: &[Token]) -> String {
        let gap = |pair: &[Token]| if pair[0].end() == pair[1].start { "" } else { " " };
        let gaps = tokens.windows(2).map(gap).chain([""]);
        tokens.iter().zip(gaps).flat_map(|(token, gap)| [&self.text[token.start..token.end()], gap]).collect()
    }

    fn warn(&mut self, code: &'static str, pos: Pos, message: String, fix: impl Into<String>) {
        self.log.diagnostics.push(Diagnostic::warning(code, pos, message, fix));
    }
}

/// The known name that a word is most likely a misspelling of.
pub fn nearest<'k>(word: &str, known: impl IntoIterator<Item = &'k str>) -> Option<&'k str> {
    let word = word.to_lowercase();
    let scored = known.into_iter().map(|known| (strsim::osa_distance(known, &word), known));
    scored.filter(|(distance, known)| *distance <= known.len() / 3).min().map(|(_, known)| known)
}
