//! The `.aocx` file: a line that gives its format and a checksum, then JSON. It holds no IR, so
//! every later release can open it.

use crate::RtlFunction;
use serde::{Deserialize, Serialize};
use sluice_board::Board;
use sluice_ir::{Kernel, ParamKind, Space};
use std::collections::BTreeMap;

const MAGIC: &str = "SLUICE-AOCX ";
const FORMAT: u32 = 1;
/// The name of a program whose source a host passed as text.
pub(crate) const HOST_NAME: &str = "program";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Binary {
    /// The stem of the source file.
    pub name: String,
    /// Preprocessed.
    pub source: String,
    pub options: Vec<String>,
    /// The text of the board file.
    pub board: String,
    pub clock_mhz: f64,
    #[serde(default)]
    pub stage: Stage,
    /// Further preprocessed sources, each a translation unit of its own.
    #[serde(default)]
    pub linked: Vec<String>,
    /// The options of `aoc` that only tune Quartus, each as `-name` or `-name=value`.
    #[serde(default)]
    pub quartus: Vec<String>,
    /// The choices of a settings file.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[cfg(feature = "llvm")]
    pub tuning: crate::tuning::Tuning,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rtl: Vec<RtlFunction>,
    /// In an `.aocx` that was exported with a system, what a driver needs to run that system's bitstream.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hardware: Option<serde_json::Value>,
    /// The bytes that a host has asked for, by kernel and index of a `__local` parameter. They are not stored.
    #[serde(skip)]
    pub local_bytes: BTreeMap<(String, u32), u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    /// Compiled but not linked, so it may call functions that it does not define.
    Object,
    Library,
    #[default]
    Executable,
}

fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut found = Vec::new();
    for item in items {
        if !found.contains(&item) {
            found.push(item);
        }
    }
    found
}

fn checksum(body: &str) -> String {
    blake3::hash(body.as_bytes()).to_hex()[..16].to_owned()
}

impl Binary {
    pub fn to_bytes(&self) -> Vec<u8> {
        let body = serde_json::to_string_pretty(self).expect("plain data can be written") + "\n";
        format!("{MAGIC}{FORMAT} {}\n{body}", checksum(&body)).into_bytes()
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let text = String::from_utf8_lossy(bytes);
        // Some hosts pass a padded buffer.
        let (header, body) = text
            .trim_end_matches('\0')
            .strip_prefix(MAGIC)
            .and_then(|rest| rest.split_once('\n'))
            .ok_or("it is not an .aocx made by Sluice\n  fix: compile its source again with Sluice's `aoc`")?;
        let (format, sum) = header.split_once(' ').unwrap_or((header, ""));
        if format.parse().is_ok_and(|format: u32| format > FORMAT) {
            return Err(format!(
                "it has format {format}, which needs a newer Sluice\n  fix: upgrade, or compile its source again"
            ));
        }
        let binary = Some(body).filter(|body| checksum(body) == sum).and_then(|body| serde_json::from_str(body).ok());
        Ok(binary.ok_or("it is damaged\n  fix: compile its source again")?)
    }

    /// Joins objects and libraries. The result has the name and board of the last, as with the vendor's `aoc`.
    pub fn link(parts: &[Self], stage: Stage) -> Self {
        let mut units = parts.iter().flat_map(Self::sources).map(str::to_owned);
        let union = |list: fn(&Self) -> &[String]| distinct(parts.iter().flat_map(list).cloned());
        Self {
            source: units.next().unwrap_or_default(),
            linked: units.collect(),
            options: union(|part| &part.options),
            quartus: union(|part| &part.quartus),
            rtl: distinct(parts.iter().flat_map(|part| part.rtl.clone())),
            stage,
            hardware: None,
            ..parts.last().cloned().unwrap_or_default()
        }
    }

    /// A library of RTL functions alone has none.
    pub(crate) fn sources(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.source).chain(&self.linked).map(String::as_str).filter(|source| !source.is_empty())
    }

    /// Several functions may have their C models in one source.
    pub(crate) fn models(&self) -> Vec<&str> {
        distinct(self.rtl.iter().flat_map(|function| &function.model).map(String::as_str))
    }

    pub fn units(&self) -> impl Iterator<Item = &str> {
        self.sources().chain(self.models())
    }

    pub fn is_from_host(&self) -> bool {
        self.name == HOST_NAME
    }

    /// Whether the parameter had less room. It gets a power of two, so that a rising size costs few builds.
    pub fn enlarge_local(&mut self, kernel: &str, param: u32, bytes: u32) -> bool {
        let room = self.local_bytes.entry((kernel.to_owned(), param)).or_default();
        let grows = *room < bytes;
        *room = bytes.next_power_of_two().max(*room);
        grows
    }

    pub(crate) fn size_locals(&self, kernel: &mut Kernel) {
        for (param, index) in kernel.signature.params.iter_mut().zip(0..) {
            let Some(&bytes) = self.local_bytes.get(&(kernel.signature.name.clone(), index)) else { continue };
            param.kind = ParamKind::Local { bytes };
            let is_its = |memory: &&mut sluice_ir::Memory| memory.space == Space::Local && memory.name == param.name;
            kernel.memories.values_mut().filter(is_its).for_each(|memory| memory.bytes = bytes);
        }
    }

    pub fn has_option(&self, option: &str) -> bool {
        self.options.iter().any(|given| given == option)
    }

    pub fn board(&self) -> Result<Board, String> {
        let mut board = Board::parse(&self.board)?;
        board.memory.interleave_bytes.take_if(|_| self.has_option(crate::NO_INTERLEAVING));
        board.at_clock(self.clock_mhz)
    }
}
