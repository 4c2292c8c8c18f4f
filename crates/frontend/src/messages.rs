//! Turns what clang prints into diagnostics, in terms of the source that the user wrote.

use crate::Log;
use crate::dialect::attributes::advice_for_unknown;
use sluice_ir::{Diagnostic, Pos, Severity};

/// Reads one line of the form `file:line:column: severity: message`.
pub fn read_message(line: &str, log: &mut Log) {
    let severities = ["fatal error: ", "error: ", "warning: ", "note: "];
    let Some((at, severity)) = severities.iter().filter_map(|&label| Some((line.find(label)?, label))).min() else {
        return;
    };
    let message = &line[at + severity.len()..];
    let mut place = line[..at].trim_end_matches(": ").rsplitn(3, ':').skip(1);
    let pos = match (place.next().and_then(|line| line.parse().ok()), place.next()) {
        (Some(line), Some(file)) => log.sources.pos(file, line),
        _ => Pos::default(),
    };
    match (severity, log.diagnostics.last_mut()) {
        // Only the dialect's own macros are defined in the text that clang is given.
        ("note: ", Some(last)) if line.starts_with("<stdin>:") => {
            let called = message.strip_prefix("expanded from macro '").map(|name| name.trim_end_matches('\''));
            let called = called.filter(|name| name.contains("channel") || name.ends_with("pipe"));
            if let Some(name) = called.filter(|_| last.severity == Severity::Error && last.code == "syntax") {
                let (message, fix) =
                    (format!("wrong arguments for `{name}`"), "pass one channel, and data of its type");
                *last = Diagnostic::error("channel", last.pos, message, fix);
            }
        }
        ("note: ", Some(last)) if last.notes.len() < 3 && pos.is_known() => last.notes.push((pos, message.to_owned())),
        ("note: ", _) => {}
        ("warning: ", _) if message.starts_with("'/*' within") => {}
        ("warning: ", _) if message.starts_with("multi-line //") => {
            let message = "this comment ends in a backslash, so it hides the next line";
            let fix = "end it with a full stop; in GBK and Shift-JIS, some characters end in a backslash's byte";
            log.report(Diagnostic::warning("clang", pos, message, fix));
        }
        ("warning: ", _) => log.report(match message.strip_prefix("unknown attribute '") {
            Some(rest) => {
                let name = rest.split('\'').next().unwrap_or_default();
                let message = format!("the attribute `{name}` is unknown and has no effect");
                Diagnostic::warning("unknown-attribute", pos, message, advice_for_unknown(name))
            }
            None => Diagnostic::warning("clang", pos, message, "check this line"),
        }),
        _ if message.starts_with("'annotate' attribute requires") => {
            let message = "this attribute or pragma has an argument that is not a constant";
            log.report(Diagnostic::error("attribute", pos, message, "use a number or a macro"));
        }
        _ => {
            let (code, fix) = classify(message);
            log.report(Diagnostic::error(code, pos, message, fix));
        }
    }
}

fn classify(message: &str) -> (&'static str, &'static str) {
    const KINDS: &[(&str, &str, &str)] = &[
        ("pointers to functions", "function-pointer", "call each function by name, choosing with `if` or `switch`"),
        ("address of function", "function-pointer", "call each function by name, choosing with `if` or `switch`"),
        ("file not found", "missing-file", "name its folder with -I"),
        ("error reading", "missing-file", "check the path"),
        ("unknown argument", "option", "see `sluice build --help` for the options"),
        ("byte order mark", "encoding", "save the file as UTF-8"),
        ("not valid UTF-8", "encoding", "outside comments, write only ASCII or UTF-8"),
        ("nesting level", "limit", "name the inner parts with variables or functions"),
        ("nested too deeply", "limit", "give each header an include guard"),
        ("variable length array", "syntax", "give the array a constant size"),
        ("must reside in constant", "syntax", "declare it `__constant`"),
        ("image2d", "unsupported", "Sluice has no images; pass a `__global` buffer"),
        ("identifier 'channel'", "channel", "declare channels at file scope"),
        ("undeclared", "syntax", "declare it before this line, or define it with -D"),
        ("expected", "syntax", "add what is expected; it may be missing from the end of the line before"),
    ];
    let kind = KINDS.iter().find(|(pattern, ..)| message.contains(pattern));
    kind.map_or(("syntax", "change this line to valid OpenCL C 1.2"), |&(_, code, fix)| (code, fix))
}
