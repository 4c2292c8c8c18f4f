//! The user's cache, and writes that never leave half a file.

use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

pub fn failure(action: &str, path: &Path, error: io::Error) -> String {
    format!("cannot {action} {}: {error}", path.display())
}

/// Replaces a file in one step, creating its folder.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), String> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let attempt = || {
        std::fs::create_dir_all(folder)?;
        let mut file =
            tempfile::Builder::new().permissions(std::fs::Permissions::from_mode(0o666)).tempfile_in(folder)?;
        file.write_all(contents.as_ref())?;
        file.persist(path).map(drop).map_err(|error| error.error)
    };
    attempt().map_err(|error| failure("write", path, error))
}

pub fn read_text(path: &Path) -> Result<String, String> {
    std::fs::read(path)
        .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
        .map_err(|error| failure("read", path, error))
}

/// `$SLUICE_CACHE`, or else the user's cache folder. Only its owner can enter it.
pub fn cache() -> Result<PathBuf, String> {
    let variable = |name: &str| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let usual =
        || Some(variable("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join("sluice"));
    let folder = variable("SLUICE_CACHE")
        .or_else(usual)
        .ok_or("there is no home folder for the cache\n  fix: set SLUICE_CACHE")?;
    let create = || {
        std::fs::DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&folder)
            .and_then(|()| std::path::absolute(&folder))
    };
    create().map_err(|error| {
        failure("create the cache", &folder, error) + "\n  fix: set SLUICE_CACHE to a folder that you can write"
    })
}

/// Lists the checksum of each file that was made for a folder of the cache.
const CHECKSUMS: &str = ".checksums";

fn checksum(path: &Path) -> Option<String> {
    Some(blake3::hash(&std::fs::read(path).ok()?).to_hex().to_string())
}

fn is_intact(folder: &Path) -> bool {
    let listed = read_json(&folder.join(CHECKSUMS)).unwrap_or_default();
    listed
        .as_object()
        .is_some_and(|sums| sums.iter().all(|(name, sum)| checksum(&folder.join(name)).as_deref() == sum.as_str()))
}

/// The cache's folder for `key`. `fill` makes its files the first time, and again if one is damaged; it appears only
/// when they are whole.
pub fn cached(kind: &str, key: &[&[u8]], fill: impl FnOnce(&Path) -> Result<(), String>) -> Result<PathBuf, String> {
    let mut hasher = blake3::Hasher::new();
    key.iter().for_each(|part| _ = hasher.update(&part.len().to_le_bytes()).update(part));
    let root = cache()?;
    let folder = root.join(format!("{kind}-{}", &hasher.finalize().to_hex()[..24]));
    if !is_intact(&folder) {
        let scratch = tempfile::tempdir_in(&root).map_err(|error| failure("write in", &root, error))?;
        fill(scratch.path())?;
        let made = std::fs::read_dir(scratch.path()).into_iter().flatten().flatten();
        let sums = made.filter_map(|file| Some((file.file_name().into_string().ok()?, checksum(&file.path())?)));
        write(&scratch.path().join(CHECKSUMS), serde_json::Value::from_iter(sums).to_string())?;
        // Another process may have finished the same work first.
        if folder.is_dir() && !is_intact(&folder) {
            _ = std::fs::remove_dir_all(&folder);
        }
        std::fs::rename(scratch.path(), &folder)
            .or_else(|error| if folder.is_dir() { Ok(()) } else { Err(failure("write", &folder, error)) })?;
    }
    Ok(folder)
}

/// As [`cached`], for precompiled headers. They are large and soon made again, so those not used lately are removed.
pub fn precompiled(key: &[&[u8]], fill: &dyn Fn(&Path) -> Result<(), String>) -> Result<PathBuf, String> {
    const KIND: &str = "headers";
    const KEPT: usize = 8;
    // Another process may be about to read a folder that it was just given.
    const GRACE: Duration = Duration::from_secs(60);
    let folder = cached(KIND, key, fill)?;
    _ = std::fs::File::open(&folder).and_then(|opened| opened.set_modified(SystemTime::now()));
    let all = std::fs::read_dir(cache()?).into_iter().flatten().flatten();
    let own = all.filter(|entry| entry.file_name().to_string_lossy().starts_with(KIND));
    let age = |entry: std::fs::DirEntry| Some((entry.metadata().ok()?.modified().ok()?.elapsed().ok()?, entry.path()));
    let mut ages: Vec<_> = own.filter_map(age).collect();
    ages.sort();
    ages.iter().skip(KEPT).filter(|(age, _)| *age > GRACE).for_each(|(_, old)| _ = std::fs::remove_dir_all(old));
    Ok(folder)
}

pub fn scratch() -> Result<tempfile::TempDir, String> {
    tempfile::Builder::new()
        .prefix("sluice")
        .tempdir()
        .map_err(|error| failure("write in", &std::env::temp_dir(), error))
}

pub fn read_json(path: &Path) -> Result<serde_json::Value, String> {
    serde_json::from_str(&read_text(path)?).map_err(|error| failure("read", path, error.into()))
}
