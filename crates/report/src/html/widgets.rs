//! Small parts that several views use.

use maud::{Markup, html};

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// With commas between the thousands.
pub fn count(number: impl Into<u64>) -> String {
    let number = number.into();
    if number < 1000 { number.to_string() } else { format!("{},{:03}", count(number / 1000), number % 1000) }
}

pub fn counted(number: impl Into<u64>, noun: &str) -> String {
    let number = number.into();
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// Keeps a share of a DSP block visible, and leaves zero blank.
pub fn amount(value: f64) -> String {
    match value {
        0.0 => String::new(),
        _ if value < 10.0 && value.fract() != 0.0 => format!("{value:.1}"),
        _ => count(value.round() as u64),
    }
}

pub fn number_cell(number: impl Into<u64>) -> Markup {
    html! { td.number { (count(number)) } }
}

pub fn built_from(implementation: &str) -> &str {
    match implementation {
        "block_ram" => "block RAM",
        "lut_ram" => "LUT RAM",
        other => other,
    }
}

/// The compiler's sentences put names between backticks.
pub fn prose(text: impl ToString) -> Markup {
    html! { @for (at, part) in text.to_string().split('`').enumerate() { @if at % 2 == 1 { code { (part) } } @else { (part) } } }
}

pub fn sentence(text: impl ToString) -> Markup {
    let text = text.to_string();
    let mut rest = text.trim_end_matches('.').chars();
    prose(rest.next().map_or(String::new(), |first| format!("{}{}.", first.to_uppercase(), rest.as_str())))
}

/// A heading that starts with `#` is of numbers.
pub fn table(headings: &[&str], rows: impl IntoIterator<Item = Markup>) -> Markup {
    html! {
        table.sortable {
            thead { tr { @for heading in headings {
                th.number[heading.starts_with('#')] scope="col" { button type="button" { (heading.trim_start_matches('#')) } }
            } } }
            tbody { @for row in rows { (row) } }
        }
    }
}

pub fn meter(share: f64) -> Markup {
    html! { span.meter.over[share > 1.0] { span style={ "width:" (format!("{:.1}", (share * 100.0).min(100.0))) "%" } {} } }
}

pub fn nothing(text: &str) -> Markup {
    html! { p.nothing { (prose(text)) } }
}

/// One of the colours that tell kernels apart.
pub fn colour(index: usize) -> String {
    format!("c{}", index % 8)
}

/// The class that colours a percentage of stalled cycles.
pub fn heat(percent: f64) -> &'static str {
    match percent {
        ..5.0 => "good",
        ..25.0 => "warn",
        _ => "bad",
    }
}

/// The name of an array of kernels or channels, from that of one element.
pub fn stem(name: &str) -> &str {
    name.split('[').next().unwrap_or(name)
}

/// Each distinct item in the order of its first appearance, with how often it appears.
pub fn tally<T, K: Eq + std::hash::Hash>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<(T, u64)> {
    let (mut rows, mut index) = (Vec::<(T, u64)>::new(), std::collections::HashMap::new());
    for item in items {
        let at = *index.entry(key(&item)).or_insert(rows.len());
        if at == rows.len() {
            rows.push((item, 0));
        }
        rows[at].1 += 1;
    }
    rows
}
