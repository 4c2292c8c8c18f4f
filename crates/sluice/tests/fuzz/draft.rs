//! A kernel's text with its parts marked, so that it can be made smaller and stay valid.

use std::ops::Range;

/// What a marked part is. One can stand in for another of the same sort.
#[derive(Clone, Copy)]
pub enum Sort {
    Statement,
    Integer,
    Float,
    Condition,
}

/// The character that opens each sort of part, and the least text of that sort.
const SORTS: [(char, &str); 4] = [('\u{1}', ""), ('\u{2}', "1u"), ('\u{3}', "1.5f"), ('\u{4}', "1")];
const CLOSE: char = '\u{5}';

pub fn mark(sort: Sort, text: impl AsRef<str>) -> String {
    format!("{}{}{CLOSE}", SORTS[sort as usize].0, text.as_ref())
}

#[derive(Clone)]
pub struct Draft(pub String);

impl Draft {
    /// The file, indented.
    pub fn text(&self) -> String {
        let plain = self.0.replace(|character| character <= CLOSE, "");
        let mut depth = 0;
        let indent = |line: &str| {
            depth -= usize::from(line.starts_with('}'));
            let indented = format!("{}{line}\n", "    ".repeat(depth));
            depth += usize::from(line.ends_with('{'));
            indented
        };
        plain.lines().map(indent).collect()
    }

    /// Each part's sort and range, in the order in which they open.
    fn parts(&self) -> Vec<(usize, Range<usize>)> {
        let (mut parts, mut open) = (Vec::<(usize, Range<usize>)>::new(), Vec::<usize>::new());
        for (at, character) in self.0.char_indices() {
            if let Some(sort) = SORTS.iter().position(|&(opener, _)| opener == character) {
                open.push(parts.len());
                parts.push((sort, at..at));
            } else if character == CLOSE {
                parts[open.pop().unwrap()].1.end = at + 1;
            }
        }
        parts
    }

    /// The edits worth trying: statements before expressions, and the greatest saving first.
    fn edits(&self) -> Vec<(Range<usize>, &str)> {
        let (parts, mut edits) = (self.parts(), Vec::new());
        for (at, (sort, whole)) in parts.iter().enumerate() {
            let inside = parts[at + 1..].iter().take_while(|(_, part)| part.end < whole.end);
            let largest = inside.filter(|(other, _)| other == sort).max_by_key(|(_, part)| part.len());
            let stand_ins = [Some(SORTS[*sort].1), largest.map(|(_, part)| &self.0[part.clone()])];
            edits.extend(stand_ins.into_iter().flatten().map(|text| (*sort, whole.clone(), text)));
        }
        edits.retain(|(_, whole, text)| whole.len() > text.len() + 4);
        edits.sort_by_key(|(sort, whole, text)| (*sort > 0, usize::MAX - (whole.len() - text.len())));
        edits.into_iter().map(|(_, whole, text)| (whole, text)).collect()
    }

    /// The smallest draft that still fails, of those that `attempts` tries reach.
    pub fn shrink(mut self, attempts: usize, mut fails: impl FnMut(&Self) -> bool) -> Self {
        let mut refused = std::collections::HashSet::new();
        for _ in 0..attempts {
            let key = |(whole, text): &(Range<usize>, &str)| (self.0[whole.clone()].to_owned(), text.to_string());
            let Some(edit) = self.edits().into_iter().find(|edit| !refused.contains(&key(edit))) else { break };
            let smaller = Self([&self.0[..edit.0.start], edit.1, &self.0[edit.0.end..]].concat());
            if fails(&smaller) {
                self = smaller;
            } else {
                refused.insert(key(&edit));
            }
        }
        self
    }
}
