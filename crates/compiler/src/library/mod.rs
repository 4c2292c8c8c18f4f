//! Libraries of functions written in Verilog, each with a C model.

mod manifest;
mod model;

pub(crate) use model::bindings;

use crate::{Binary, Log, Options};
use sluice_board::Board;
use sluice_flow::files;
use sluice_ir::{Diagnostic, Pos};
use std::path::{Path, PathBuf};

/// The file that `-l` names, in one of the folders of `-L` or else in this one. `.aoclib` may be left off.
fn locate(name: &str, folders: &[PathBuf]) -> Option<PathBuf> {
    let folders = folders.iter().map(PathBuf::as_path).chain([Path::new("")]);
    folders.flat_map(|folder| [folder.join(name), folder.join(format!("{name}.aoclib"))]).find(|path| path.is_file())
}

impl Binary {
    /// Reads a manifest, or an `.aoco` or `.aoclib`.
    pub fn from_library(path: &Path, options: &Options, board: &Board, log: &mut Log) -> Option<Self> {
        if path.extension().is_some_and(|extension| extension == "xml") {
            return manifest::read(path, options, board, log);
        }
        let binary = files::read_text(path).and_then(|text| Self::from_bytes(text.as_bytes())).map_err(|error| {
            let message = format!("cannot use {}: {}", path.display(), error.lines().next().unwrap_or_default());
            let fix = "pack it again with Sluice's `aocl library`, or give `-l` its XML manifest";
            Diagnostic::error("library", Pos::default(), message, fix)
        });
        log.check(binary)
    }

    /// Links the libraries that the options name.
    pub fn with_libraries(self, options: &Options, board: &Board, log: &mut Log) -> Option<Self> {
        if options.libraries.is_empty() {
            return Some(self);
        }
        let mut parts = Vec::new();
        for name in &options.libraries {
            let path = log.check(locate(name, &options.library_folders).ok_or_else(|| {
                let message = format!("there is no library `{name}`");
                Diagnostic::error("missing-file", Pos::default(), message, "name its folder with `-L`")
            }))?;
            parts.push(Self::from_library(&path, options, board, log)?);
        }
        let stage = self.stage;
        parts.push(self);
        Some(Self::link(&parts, stage))
    }
}
