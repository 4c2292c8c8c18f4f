//! The vendor's attributes and loop pragmas: their names, what they apply to, and the arguments that they take.

use super::tokens::closing;
use super::{Editor, nearest};
use crate::Log;
use sluice_ir::{Attribute, Attributes, Diagnostic};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Kernel,
    /// Any other function.
    Helper,
    Variable,
    Channel,
    Pipe,
    Buffer,
    LocalPointer,
    /// Any other parameter.
    Parameter,
    Loop,
}

#[derive(Clone, Copy)]
enum Takes {
    Nothing,
    /// One number from the first to the second.
    Number(i64, i64),
    /// Up to this many numbers, each at least the second.
    Numbers(usize, i64),
    /// No number, or one that is at least this.
    Optional(i64),
    Text,
    OneOf(&'static [&'static str]),
    /// `opt` checks a memory's attributes against the memory and each other.
    Anything,
}

use {Subject::*, Takes::*};

const MOST: i64 = i32::MAX as i64;
/// Far more than the largest device can hold.
const MAX_CHANNEL_DEPTH: i64 = 1 << 24;
const MAX_LOCAL_BYTES: i64 = crate::memory::MAX_ARRAY_BYTES as i64;

const RULES: &[(&str, &[Subject], Takes)] = &[
    ("autorun", &[Kernel], Nothing),
    ("bank_bits", &[Variable], Anything),
    ("bankwidth", &[Variable], Anything),
    ("blocking", &[Pipe], Nothing),
    ("buffer_location", &[Buffer], Text),
    ("depth", &[Channel, Pipe], Number(0, MAX_CHANNEL_DEPTH)),
    ("disable_loop_pipelining", &[Loop], Nothing),
    ("doublepump", &[Variable], Anything),
    ("force_pow2_depth", &[Variable], Anything),
    ("ii", &[Loop], Number(1, MOST)),
    ("intel_host_accessible", &[Pipe], Nothing),
    ("io", &[Channel, Pipe], Text),
    ("ivdep", &[Loop], Optional(0)),
    ("local_mem_size", &[LocalPointer], Number(1, MAX_LOCAL_BYTES)),
    ("loop_coalesce", &[Loop], Optional(1)),
    ("max_concurrency", &[Loop, Variable], Number(0, MOST)),
    ("max_global_work_dim", &[Kernel], Number(0, 3)),
    ("max_interleaving", &[Loop], Number(0, MOST)),
    ("max_replicates", &[Variable], Anything),
    ("max_work_group_size", &[Kernel], Numbers(3, 1)),
    ("memory", &[Variable], Anything),
    ("merge", &[Variable], Anything),
    ("nofusion", &[Loop], Nothing),
    ("nounroll", &[Loop], Nothing),
    ("num_compute_units", &[Kernel], Numbers(3, 1)),
    ("num_simd_work_items", &[Kernel], Number(1, MOST)),
    ("numbanks", &[Variable], Anything),
    ("numreadports", &[Variable], Anything),
    ("numwriteports", &[Variable], Anything),
    ("pipeline_storage", &[Kernel, Loop], OneOf(&["registers", "lut_ram", "block_ram"])),
    ("private_copies", &[Variable], Anything),
    ("register", &[Variable], Anything),
    ("scheduler_target_fmax_mhz", &[Kernel], Number(1, MOST)),
    ("simple_dual_port", &[Variable], Anything),
    ("simple_dual_port_memory", &[Variable], Anything),
    ("singlepump", &[Variable], Anything),
    ("speculated_iterations", &[Loop], Number(0, MOST)),
    ("stall_enable", &[Kernel], Nothing),
    ("task", &[Kernel], Nothing),
    ("unroll", &[Loop], Optional(0)),
    ("use_stall_enable_clusters", &[Kernel], Nothing),
    ("uses_global_work_offset", &[Kernel], Number(0, 1)),
];

/// Those that are understood and change nothing, each with the reason.
const IDLE: &[(&str, &str)] = &[
    ("buffer_location", "each board has one kind of global memory"),
    ("scheduler_target_fmax_mhz", "all kernels share the clock that `--clock` sets"),
    ("stall_enable", "Sluice's pipelines never stall in place"),
    ("use_stall_enable_clusters", "Sluice's pipelines never stall in place"),
];

const STANDARD: &[&str] =
    &["reqd_work_group_size", "work_group_size_hint", "vec_type_hint", "opencl_unroll_hint", "aligned", "packed"];

pub fn loop_pragmas() -> impl Iterator<Item = &'static str> {
    RULES.iter().filter(|(_, subjects, _)| subjects.contains(&Loop)).map(|&(name, ..)| name)
}

pub fn attribute_names() -> impl Iterator<Item = &'static str> {
    RULES.iter().filter(|(_, subjects, _)| *subjects != [Loop]).map(|&(name, ..)| name)
}

/// What to do about an attribute that clang does not know either.
pub fn advice_for_unknown(name: &str) -> String {
    match nearest(name, attribute_names().chain(STANDARD.iter().copied())) {
        Some(known) => format!("did you mean `{known}`?"),
        None if loop_pragmas().any(|pragma| pragma == name) => format!("write `#pragma {name}` before a loop"),
        None if name.starts_with("xcl_") => "it is for Xilinx's compiler; put it under `#ifndef INTELFPGA_CL`".into(),
        None => "remove it".into(),
    }
}

impl Editor<'_> {
    /// Each annotation gets an argument: for SPIR, clang 19 cannot mix ones with and without.
    pub(super) fn attribute_list(&mut self, keyword: usize) {
        let tokens = self.tokens;
        let open = Some(keyword + 2).filter(|&open| self.word(open) == "(");
        let Some(end) = open.and_then(|open| closing(tokens, open)) else { return };
        let mut at = keyword + 3;
        while at < end {
            let (name, has_arguments) = (tokens[at].text.trim_matches('_'), tokens[at + 1].text == "(");
            let is_known = attribute_names().any(|known| known == name);
            if name == "ap_int" && has_arguments {
                self.width_attribute(at, closing(tokens, at + 1).unwrap_or(end));
            } else if is_known && has_arguments {
                self.replace(tokens[at], "annotate");
                let rest = if self.word(at + 2) == ")" { ", \"\"" } else { "," };
                self.replace(tokens[at + 1], format!("(\"{name}\"{rest}"));
            } else if is_known {
                self.replace(tokens[at], format!("annotate(\"{name}\", \"\")"));
            }
            at = 1 + if has_arguments { closing(tokens, at + 1).unwrap_or(end) } else { at };
        }
    }
}

impl Subject {
    fn describe(self) -> &'static str {
        match self {
            Kernel => "a kernel",
            Helper => "a function that is not a kernel",
            Variable => "a private, `__local` or `__constant` variable",
            Channel => "a channel",
            Pipe => "a pipe",
            Buffer => "a `__global` pointer parameter",
            LocalPointer => "a `__local` pointer parameter",
            Parameter => "a value parameter",
            Loop => "a loop",
        }
    }
}

impl Takes {
    /// What the arguments should be, if they are not.
    fn fault(self, attribute: &Attribute) -> Option<String> {
        let (numbers, texts) = (&attribute.numbers[..], attribute.texts.iter().map(String::as_str).collect::<Vec<_>>());
        let only_number = if let ([number], []) = (numbers, &texts[..]) { Some(*number) } else { None };
        let only_text = if let ([], [text]) = (numbers, &texts[..]) { Some(*text) } else { None };
        let is_bare = numbers.is_empty() && texts.is_empty();
        let is_within = |low, high| only_number.is_some_and(|number| (low..=high).contains(&number));
        let (holds, wanted) = match self {
            Nothing => (is_bare, "no argument".into()),
            Number(low, MOST) => (is_within(low, MOST), format!("one whole number of {low} or more")),
            Number(low, high) => (is_within(low, high), format!("one whole number from {low} to {high}")),
            Numbers(most, low) => (
                (1..=most).contains(&numbers.len()) && numbers.iter().all(|number| (low..=MOST).contains(number)),
                format!("up to {most} whole numbers of {low} or more"),
            ),
            Optional(low) => {
                (is_bare || is_within(low, MOST), format!("no argument, or a whole number of {low} or more"))
            }
            Text => (only_text.is_some(), "one string".into()),
            OneOf(names) => (only_text.is_some_and(|text| names.contains(&text)), format!("one of {names:?}")),
            Anything => return None,
        };
        (!holds).then_some(wanted)
    }
}

/// The attributes that apply to the subject. The others get a warning, and wrong arguments an error.
pub fn checked(attributes: Attributes, subject: Subject, log: &mut Log) -> Result<Attributes, Diagnostic> {
    let mut kept = Vec::new();
    for mut attribute in attributes.0 {
        let Some(&(name, subjects, takes)) = RULES.iter().find(|(name, ..)| *name == attribute.name) else { continue };
        // A `__local` pointer is a memory of its own.
        if !(subjects.contains(&subject) || subject == LocalPointer && subjects.contains(&Variable)) {
            let message = format!("`{name}` has no effect on {}", subject.describe());
            let fix = format!("put it on {}", subjects[0].describe());
            log.report(Diagnostic::warning("no-effect", attribute.pos, message, fix));
        } else if let Some(wanted) = takes.fault(&attribute) {
            let texts = attribute.texts.iter().map(|text| format!("{text:?}"));
            let given = texts.chain(attribute.numbers.iter().map(i64::to_string)).collect::<Vec<_>>().join(", ");
            let message = format!("`{name}({given})` is not valid");
            return Err(Diagnostic::error("attribute", attribute.pos, message, format!("give it {wanted}")));
        } else if let Some((_, reason)) = IDLE.iter().find(|(idle, _)| *idle == name) {
            let message = format!("`{name}` has no effect, because {reason}");
            log.report(Diagnostic::warning("no-effect", attribute.pos, message, "remove it"));
        } else if !(matches!(name, "unroll" | "ivdep") && attribute.numbers == [0]) {
            if name == "max_concurrency" && subject != Loop {
                attribute.name = "private_copies".into();
            }
            kept.push(attribute);
        } else if name == "ivdep" {
            let message = "`safelen(0)` promises nothing, so this `ivdep` has no effect";
            log.report(Diagnostic::warning("no-effect", attribute.pos, message, "give the least distance, or none"));
        }
    }
    Ok(Attributes(kept))
}
