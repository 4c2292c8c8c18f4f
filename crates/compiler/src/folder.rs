//! A folder of results. It lists the files that builds wrote there, and no other file is ever replaced or removed.

use sluice_flow::files;
use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};

const LIST: &str = ".sluice-files";

/// While this lives, no other process writes a build here.
pub struct Folder {
    root: PathBuf,
    owned: BTreeSet<String>,
    _lock: File,
}

impl Folder {
    pub fn open(root: &Path) -> Result<Self, String> {
        let lock = || {
            std::fs::create_dir_all(root)?;
            let folder = File::open(root)?;
            // Some network file systems cannot lock a folder. Each file still appears whole there.
            _ = folder.lock();
            Ok(folder)
        };
        let _lock =
            lock().map_err(|error| files::failure("write in", root, error) + "\n  fix: name another folder with -o")?;
        let list = files::read_text(&root.join(LIST)).unwrap_or_default();
        Ok(Self { root: root.into(), owned: serde_json::from_str(&list).unwrap_or_default(), _lock })
    }

    /// The paths, relative to the folder, of what builds wrote.
    pub fn owned(&self) -> impl Iterator<Item = &str> {
        self.owned
            .iter()
            .map(String::as_str)
            .filter(|name| !name.starts_with('/') && !name.split('/').any(|part| part == ".."))
    }

    /// Removes the `stale` files of earlier builds, then writes `contents` in order, so that the last marks a whole build.
    pub fn update(&mut self, stale: impl Fn(&str) -> bool, contents: &[(String, Vec<u8>)]) -> Result<(), String> {
        let mut paths =
            contents.iter().filter(|(name, _)| !self.owned.contains(name)).map(|(name, _)| self.root.join(name));
        if let Some(path) = paths.find(|path| path.symlink_metadata().is_ok()) {
            return Err(format!(
                "{} is in the way, and Sluice did not write it\n  fix: move it, or name another place with -o",
                path.display()
            ));
        }
        let is_replaced = |name: &str| contents.iter().any(|(new, _)| new == name);
        let mut old: Vec<String> =
            self.owned().filter(|name| stale(name) || is_replaced(name)).map(str::to_owned).collect();
        old.sort_by_key(|name| contents.last().is_none_or(|(last, _)| last != name));
        for name in &old {
            remove(&self.root.join(name))?;
            self.owned.remove(name);
        }
        self.owned.extend(contents.iter().map(|(name, _)| name.clone()));
        files::write(&self.root.join(LIST), sluice_report::to_json(&self.owned))?;
        contents.iter().try_for_each(|(name, bytes)| files::write(&self.root.join(name), bytes))
    }
}

fn remove(path: &Path) -> Result<(), String> {
    match std::fs::remove_file(path) {
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => Err(files::failure("replace", path, error)),
        _ => Ok(()),
    }
}
