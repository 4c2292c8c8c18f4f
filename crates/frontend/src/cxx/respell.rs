//! Respells the vendor's C++ attributes, loop pragmas and components for stock clang. Every edit stays on its line.

use super::interface::{self, IN_REGISTER, STABLE};
use crate::Log;
use crate::dialect::LOOP_PREFIX;
use crate::dialect::attributes::{advice_for_unknown, attribute_names, loop_pragmas};
use crate::dialect::tokens::{Kind, Token, closing, tokenize, tokenize_line};
use rustc_hash::{FxHashMap, FxHashSet};
use sluice_ir::{Diagnostic, Pos, Sources};
use std::ops::Range;

const NAMESPACES: &[&str] = &["intel", "intelfpga", "altera", "sycl", "cl"];
/// What the macro `component` expands to.
const COMPONENT: &str = "__sluice_component";
/// The distance that an argument of `ivdep` promises. An array sets no limit.
const PRELUDE: &str =
    "#define __sluice_distance(x) __builtin_choose_expr(__is_integral(__decay(decltype(x))), x, -1)\n";
const MAX_MACRO_DEPTH: u32 = 16;

/// Those that OpenCL spells otherwise.
const RENAMED: &[(&str, &str)] =
    &[("fpga_memory", "memory"), ("fpga_register", "register"), ("initiation_interval", "ii")];
/// Those that only C++ has.
const OWN: &[&str] = &[
    "agent_component",
    "always_run_component",
    "init_on_powerup",
    "init_on_reset",
    "kernel_args_restrict",
    "pipelined",
    "reqd_work_group_size",
    "stall_free_return",
];
/// Those of a component's parameters, each with its flag.
const OF_ARGUMENTS: &[(&str, i64)] = &[("agent_register_argument", IN_REGISTER), ("stable_argument", STABLE)];
const IDLE: &[(&str, &str)] = &[
    ("agent_memory_argument", "the argument is a pointer, through which the component reaches memory outside it"),
    ("argument_access", "only a memory inside a component has a direction"),
    ("loop_fuse", "Sluice does not fuse loops"),
    ("loop_fuse_independent", "Sluice does not fuse loops"),
    ("max_reinvocation_delay", "each run of a loop follows the last as soon as it can"),
    ("no_global_work_offset", "a kernel supports an offset exactly if it uses global ids"),
];

/// Drops the definitions that `-dD` left, once they have been expanded in loop pragmas, which clang does not do.
pub fn without_macros(text: &str) -> String {
    fn expand(text: &str, macros: &FxHashMap<&str, &str>, depth: u32) -> String {
        let (mut output, mut done) = (String::new(), 0);
        for word in tokenize_line(text, 0, Pos::default()) {
            if let Some(body) = macros.get(word.text).filter(|_| depth > 0 && output.len() < 4096) {
                output.extend([&text[done..word.start], &expand(body, macros, depth - 1)]);
                done = word.end();
            }
        }
        output + &text[done..]
    }
    let (mut macros, mut output) = (FxHashMap::default(), String::new());
    for line in text.lines() {
        let pragma = line.trim_start().strip_prefix("#pragma ").and_then(|rest| rest.split_once([' ', '(']));
        if let Some(definition) = line.strip_prefix("#define ") {
            macros.extend(definition.split_once(' '));
        } else if let Some(name) = line.strip_prefix("#undef ") {
            macros.remove(name);
        } else if let Some((_, rest)) = pragma.filter(|(name, _)| loop_pragmas().any(|known| known == *name)) {
            output.extend([&line[..line.len() - rest.len()], &expand(rest, &macros, MAX_MACRO_DEPTH)]);
        } else {
            output += line;
        }
        output.push('\n');
    }
    output
}

/// Writes `component` before the user's definitions of the functions of these names.
pub fn with_components(unit: String, names: &[String]) -> String {
    if names.is_empty() {
        return unit;
    }
    let mut sources = Sources::default();
    let (libraries, tokens) = (library_files(&unit, &mut sources), tokenize(&unit, &mut sources));
    let is_definition = |&at: &usize| {
        let end = tokens.get(at + 1).filter(|next| next.text == "(").and_then(|_| closing(&tokens, at + 1));
        let is_marked = declaration_so_far(&tokens[..at]).iter().any(|token| token.text == COMPONENT);
        end.and_then(|end| tokens.get(end + 1)).is_some_and(|next| next.text == "{") && !is_marked
    };
    let is_named =
        |&at: &usize| names.iter().any(|it| it == tokens[at].text) && !libraries.contains(&tokens[at].pos.file);
    let mut marked = unit.clone();
    for at in (0..tokens.len()).rev().filter(is_named).filter(is_definition) {
        marked.insert_str(tokens[at].start, &format!(" {COMPONENT} "));
    }
    marked
}

fn declaration_so_far<'t, 'a>(before: &'t [Token<'a>]) -> &'t [Token<'a>] {
    before.rsplit(|token| matches!(token.text, ";" | "{" | "}")).next().unwrap_or_default()
}

/// The files that line markers flag as system headers.
pub fn library_files(unit: &str, sources: &mut Sources) -> FxHashSet<u32> {
    let is_flagged = |line: &&str| line.starts_with("# ") && (line.ends_with(" 3") || line.ends_with(" 3 4"));
    let markers: String = unit.lines().filter(is_flagged).flat_map(|marker| [marker, "\n;\n"]).collect();
    tokenize(&markers, sources).iter().map(|token| token.pos.file).collect()
}

pub fn respell(text: &str, log: &mut Log) -> String {
    let tokens = tokenize(text, &mut log.sources);
    let mut editor = Editor { text, edits: Vec::new(), log };
    for (at, token) in tokens.iter().enumerate() {
        match &tokens[at..] {
            [_, rest @ ..] if token.kind == Kind::Pragma => editor.pragma(token, rest),
            list @ [Token { text: "[", .. }, Token { text: "[", .. }, ..] => editor.attribute_list(list),
            rest @ [Token { text: COMPONENT, .. }, ..] => editor.component(&tokens[..at], rest),
            _ => {}
        }
    }
    editor.edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut output, mut done) = (PRELUDE.to_owned(), 0);
    for (range, replacement) in editor.edits {
        if range.start >= done {
            output.extend([&text[done..range.start], &replacement]);
            done = range.end;
        }
    }
    output + &text[done..]
}

/// Splits at the commas outside brackets. `angles` says that `<` and `>` are brackets too.
fn split<'t, 'a>(tokens: &'t [Token<'a>], angles: bool) -> Vec<&'t [Token<'a>]> {
    let mut depth = 0;
    let is_comma = |token: &Token| {
        depth += i32::from(matches!(token.text, "(" | "[" | "{") || angles && token.text == "<");
        depth -= i32::from(matches!(token.text, ")" | "]" | "}") || angles && token.text == ">");
        depth == 0 && token.text == ","
    };
    tokens.split(is_comma).filter(|part| !part.is_empty()).collect()
}

/// Looks past attributes and pragmas.
fn line_of_loop(mut rest: &[Token]) -> Option<u32> {
    loop {
        rest = match rest {
            [keyword, ..] if matches!(keyword.text, "for" | "while" | "do") => return Some(keyword.pos.line),
            [other, rest @ ..] if other.kind == Kind::Pragma => rest,
            [Token { text: "[", .. }, ..] => &rest[closing(rest, 0)? + 1..],
            _ => return None,
        };
    }
}

struct Editor<'a> {
    text: &'a str,
    edits: Vec<(Range<usize>, String)>,
    log: &'a mut Log,
}

impl Editor<'_> {
    fn span(&self, tokens: &[Token]) -> String {
        let gaps = tokens.windows(2).map(|pair| if pair[0].end() == pair[1].start { "" } else { " " }).chain([""]);
        tokens.iter().zip(gaps).flat_map(|(token, gap)| [&self.text[token.start..token.end()], gap]).collect()
    }

    fn warn(&mut self, code: &'static str, pos: Pos, message: String, fix: impl Into<String>) {
        self.log.report(Diagnostic::warning(code, pos, message, fix));
    }

    /// A prefix for a loop's statement that leaves an annotation before it, and is valid in a `constexpr` function.
    fn marker(name: &str, line: u32, values: &str, arrays: &[String]) -> String {
        let named = arrays.iter().map(|array| format!("if (::sluice::names_array({array}); false) {{}} else "));
        let annotation = format!("__attribute__((unused, annotate(\"{LOOP_PREFIX}{name}\", {line}{values})))");
        format!("{}if (char __pragma_ {annotation} = 0; false) {{}} else ", named.collect::<String>())
    }

    fn pragma(&mut self, pragma: &Token, after: &[Token]) {
        let words = tokenize_line(pragma.text, pragma.start, pragma.pos);
        let Some((name, mut rest)) = words.get(2..).and_then(<[_]>::split_first) else { return };
        if !loop_pragmas().any(|known| known == name.text) {
            return;
        }
        let (mut values, mut arrays) = (String::new(), Vec::new());
        while let ("ivdep", [clause, Token { text: "(", .. }, ..]) = (name.text, rest) {
            let Some(end) = closing(rest, 1) else { break };
            match clause.text {
                "array" => arrays.push(self.span(&rest[2..end])),
                "safelen" => values += &format!(", {}", self.span(&rest[1..=end])),
                _ => break,
            }
            rest = &rest[end + 1..];
        }
        if name.text == "pipeline_storage" {
            values = format!(", {:?}", self.span(rest).trim_matches(['(', ')', '"', ' ']));
        } else if !rest.is_empty() {
            values += &format!(", ({})", self.span(rest));
        }
        let marker = line_of_loop(after).map(|line| Self::marker(name.text, line, &values, &arrays));
        if marker.is_none() {
            let message = format!("`#pragma {}` has no effect, because no loop follows it", name.text);
            self.warn("no-effect", pragma.pos, message, "put it directly before a loop");
        }
        self.edits.push((pragma.start..pragma.end(), marker.unwrap_or_default()));
    }

    fn attribute_list(&mut self, tokens: &[Token]) {
        let Some(end) = closing(tokens, 0).filter(|&end| end > 2) else { return };
        let (parts, line) = (split(&tokens[2..end - 1], false), line_of_loop(&tokens[end + 1..]));
        let is_ours = |part: &[Token]| part.len() > 3 && NAMESPACES.contains(&part[0].text) && part[1].text == ":";
        if !parts.iter().any(|part| is_ours(part)) {
            return;
        }
        let range = tokens[0].start..tokens[end].end();
        let mut replacement = String::new();
        for part in parts {
            replacement += &if is_ours(part) {
                self.attribute(part[3], part.get(5..part.len() - 1).unwrap_or_default(), line)
            } else {
                format!("[[{}]] ", self.span(part))
            };
        }
        replacement.extend(self.text[range.clone()].matches('\n'));
        self.edits.push((range, replacement));
    }

    fn attribute(&mut self, word: Token, arguments: &[Token], line: Option<u32>) -> String {
        let name = RENAMED.iter().find(|(spelled, _)| *spelled == word.text).map_or(word.text, |(_, name)| name);
        let mut arguments: Vec<_> = split(arguments, false).iter().map(|argument| self.span(argument)).collect();
        if name.ends_with("work_group_size") {
            // SYCL's last dimension is OpenCL's first.
            arguments.reverse();
        }
        let values: String = arguments.iter().map(|argument| format!(", {argument}")).collect();
        if let Some((_, reason)) = IDLE.iter().find(|(idle, _)| *idle == name) {
            self.warn("no-effect", word.pos, format!("`{name}` has no effect, because {reason}"), "remove it");
            return String::new();
        }
        if OF_ARGUMENTS.iter().any(|(known, _)| *known == name) {
            return String::new();
        }
        let is_known = attribute_names().chain(loop_pragmas()).chain(OWN.iter().copied()).any(|it| it == name);
        match line {
            _ if !is_known => {
                let message = format!("the attribute `{name}` is unknown and has no effect");
                self.warn("unknown-attribute", word.pos, message, advice_for_unknown(name));
                String::new()
            }
            // An argument is an array or a distance, which only its type tells.
            Some(line) if name == "ivdep" && !arguments.is_empty() => {
                let distance = arguments.iter().map(|it| format!("__sluice_distance({it}) & ")).collect::<String>();
                Self::marker(name, line, &format!(", {distance}{}", i32::MAX), &arguments)
            }
            Some(line) => Self::marker(name, line, &values, &[]),
            None if values.is_empty() => format!("__attribute__((annotate(\"{name}\", \"\"))) "),
            None => format!("__attribute__((annotate(\"{name}\"{values}))) "),
        }
    }

    /// On the host, a component's body starts by launching it as a kernel. `before` is all that precedes it.
    fn component(&mut self, before: &[Token], tokens: &[Token]) {
        let annotation = self.launch_component(before, tokens).unwrap_or_default();
        self.edits.push((tokens[0].start..tokens[0].end(), annotation));
    }

    /// Gives the annotation that names its arguments, if this is its definition.
    fn launch_component(&mut self, before: &[Token], tokens: &[Token]) -> Option<String> {
        let body =
            tokens.iter().position(|token| matches!(token.text, "{" | ";")).filter(|&at| tokens[at].text == "{")?;
        let start = tokens[body].end()..tokens[body].end();
        let mut refuse = |why: &str| self.edits.push((start.clone(), format!("static_assert(false, {why:?});")));
        let Some(open) = (0..body).find(|&at| tokens[at].text == "(" && closing(tokens, at) == Some(body - 1)) else {
            refuse("a component's body must directly follow its parameters");
            return None;
        };
        let params: Vec<_> = split(&tokens[open + 1..body - 1], true)
            .into_iter()
            .filter(|it| it.len() > 1 || it[0].text != "void")
            .collect();
        let Some(names) = params.iter().map(|param| declared_name(param)).collect::<Option<Vec<_>>>() else {
            refuse("each parameter of a component needs a name, which its port takes");
            return None;
        };
        let (name, instance, arguments) = (tokens[open - 1].text, template_arguments(before), names.join(", "));
        let launch =
            format!(" if (!__sluice_device) return ::sluice::invocation<&{name}{instance}>::call({arguments});");
        self.edits.push((start, launch));
        let flags = |param: &[Token]| -> i64 {
            OF_ARGUMENTS
                .iter()
                .filter(|(name, _)| param.iter().any(|word| word.text == *name))
                .map(|(_, flag)| flag)
                .sum()
        };
        let described: String =
            names.iter().zip(params).map(|(name, param)| format!(", {name:?}, {}", flags(param))).collect();
        Some(format!("__attribute__((annotate({:?}, \"\"{described})))", interface::COMPONENT))
    }
}

/// The name that a parameter declares.
fn declared_name<'a>(param: &[Token<'a>]) -> Option<&'a str> {
    let mut param = &param[..param.iter().position(|token| token.text == "=").unwrap_or(param.len())];
    while let [rest @ .., Token { text: "]", .. }] = param {
        param = &rest[..rest.iter().rposition(|token| token.text == "[")?];
    }
    param.last().filter(|name| name.kind == Kind::Word && param.len() > 1).map(|name| name.text)
}

/// `<A, B>`, if the declaration that `before` ends in starts as `template <int A, class B>`.
fn template_arguments(before: &[Token]) -> String {
    let own = declaration_so_far(before);
    let Some(start) = own.iter().position(|token| token.text == "template") else { return String::new() };
    let mut depth = 0;
    let is_inside = |token: &&Token| {
        depth += i32::from(token.text == "<") - i32::from(token.text == ">");
        depth > 0
    };
    let list: Vec<Token> = own[start + 1..].iter().take_while(is_inside).skip(1).copied().collect();
    let names: Vec<_> = split(&list, true).into_iter().filter_map(declared_name).collect();
    if names.is_empty() { String::new() } else { format!("<{}>", names.join(", ")) }
}
