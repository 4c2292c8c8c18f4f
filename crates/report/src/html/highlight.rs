//! Colours source text.

use maud::{Markup, html};
use std::sync::LazyLock;
use syntect::easy::ScopeRegionIterator;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxSet};

/// The text after this much of a file, and any longer line, stays plain: generated tables would make a build slow.
const FILE_BYTES: usize = 200_000;
const LINE_BYTES: usize = 500;

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(SyntaxSet::load_defaults_newlines);

/// The first scope that matches gives the class.
const CLASSES: [(&str, &str); 7] = [
    ("comment", "remark"),
    ("string", "literal"),
    ("constant", "literal"),
    ("keyword.operator", ""),
    ("keyword", "keyword"),
    ("storage", "type"),
    ("support.type", "type"),
];

pub fn lines(text: &str) -> Vec<Markup> {
    let syntax = SYNTAXES.find_syntax_by_extension("c").unwrap_or_else(|| SYNTAXES.find_syntax_plain_text());
    let classes: Vec<_> = CLASSES.iter().filter_map(|&(scope, class)| Some((Scope::new(scope).ok()?, class))).collect();
    let (mut parser, mut stack, mut bytes) = (ParseState::new(syntax), ScopeStack::new(), 0);
    let colour = |line: &str| {
        bytes += line.len();
        let ended = format!("{line}\n");
        let changes = (bytes < FILE_BYTES && line.len() < LINE_BYTES).then(|| parser.parse_line(&ended, &SYNTAXES));
        let Some(Ok(changes)) = changes else { return html! { (line) } };
        let mut runs: Vec<(&str, String)> = Vec::new();
        for (piece, change) in ScopeRegionIterator::new(&changes, &ended) {
            _ = stack.apply(change);
            let applies = |(scope, _): &&(Scope, &str)| stack.scopes.iter().any(|&open| scope.is_prefix_of(open));
            let (class, piece) =
                (classes.iter().find(applies).map_or("", |found| found.1), piece.trim_end_matches('\n'));
            match runs.last_mut() {
                Some((last, text)) if *last == class || piece.is_empty() => text.push_str(piece),
                _ => runs.push((class, piece.into())),
            }
        }
        html! { @for (class, text) in runs { @if class.is_empty() { (text) } @else { span class=(class) { (text) } } } }
    };
    text.lines().map(colour).collect()
}
