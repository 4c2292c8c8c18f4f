//! The vendor's names for boards, families and parts.

use std::collections::BTreeMap;

fn plain(name: &str) -> String {
    name.replace([' ', '-', '_'], "").to_lowercase()
}

/// The built-in board that stands in for a name, which may be `package:board`. The longest match wins.
pub fn board_for(name: &str) -> Option<String> {
    let table: BTreeMap<String, Vec<String>> =
        toml::from_str(include_str!("../vendor_names.toml")).expect("the table of names is valid");
    let name = plain(without_package(name));
    let patterns =
        table.iter().flat_map(|(board, patterns)| patterns.iter().map(move |pattern| (board, plain(pattern))));
    patterns
        .filter(|(_, pattern)| pattern.strip_suffix('*').map_or(*pattern == name, |start| name.starts_with(start)))
        .max_by_key(|(_, pattern)| pattern.len())
        .map(|(board, _)| board.clone())
}

pub fn without_package(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}
