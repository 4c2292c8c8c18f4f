//! Precompiles the system headers with which a preprocessed source starts. SYCL's go first where they can, so that
//! all such programs share the result.

use super::compile::{QUIET, compiler};
use std::path::{Path, PathBuf};

/// Gives the folder for a key, which the function fills if it is new.
pub type Cache = fn(&[&[u8]], &dyn Fn(&Path) -> Result<(), String>) -> Result<PathBuf, String>;

/// Shorter headers are quicker to parse than to load.
const MIN_BYTES: usize = 256 << 10;

/// The place that a line marker names, up to its closing quote, and its flags: 2 ends an include, and 3 is a system's.
fn marker(line: &str) -> Option<(&str, &str)> {
    line.strip_prefix("# ")?.rsplit_once('"')
}

/// The SYCL header to include first, if no line of the user's, and so no macro, comes before SYCL. `text` has definitions.
pub fn movable_header(text: &str) -> Option<&'static str> {
    let mut is_users = false;
    for line in text.lines() {
        match marker(line) {
            Some((place, _)) if place.ends_with("/sluice/library.hpp") => break,
            Some((place, flags)) => is_users = !flags.contains('3') && !place.ends_with('>'),
            None if is_users && !line.trim().is_empty() => return None,
            None => {}
        }
    }
    ["sycl/ext/intel/fpga_extensions.hpp", "sycl/sycl.hpp"]
        .into_iter()
        .find(|name| text.contains(&format!("/{name}\" 1")))
}

/// The rest of the text, and the options with which clang then has the headers. `flags` are all that it will be given.
/// If they cannot be precompiled, clang gets the whole text, and itself says what is wrong.
pub fn with_precompiled(text: String, flags: &[String], cache: Cache) -> (String, Vec<String>) {
    let (headers, rest) = split(&text);
    if headers.len() < MIN_BYTES {
        return (text, Vec::new());
    }
    let make = |folder: &Path| {
        let source = folder.join("headers.hpp");
        std::fs::write(&source, &headers).map_err(|error| error.to_string())?;
        let mut command = compiler();
        command.args(flags).args(QUIET).args(["-fpch-instantiate-templates", "-Xclang", "-fmodules-embed-all-files"]);
        let made = command.args(["-x", "c++-header"]).arg(&source).arg("-o").arg(folder.join("headers.pch")).output();
        _ = std::fs::remove_file(source);
        made.is_ok_and(|made| made.status.success()).then_some(()).ok_or_else(String::new)
    };
    // A precompiled header suits only the build of clang that made it.
    let clang = which::which(compiler().get_program()).ok().and_then(|path| path.metadata().ok()?.modified().ok());
    match cache(&[headers.as_bytes(), flags.join("\0").as_bytes(), format!("{clang:?}").as_bytes()], &make) {
        Ok(folder) => {
            let path = folder.join("headers.pch").to_string_lossy().into_owned();
            (rest, ["-Xclang", "-fno-validate-pch", "-include-pch", &path].map(String::from).into())
        }
        Err(_) => (text, Vec::new()),
    }
}

/// Cuts after a header that went first, or else at the user's first line of code. The rest keeps every line marker, and so clang's stack of includes.
fn split(text: &str) -> (String, String) {
    let (mut headers, mut rest, mut is_system, mut done) = (String::new(), String::new(), false, 0);
    let mut cut = (0, 0, 0);
    for line in text.split_inclusive('\n') {
        match marker(line) {
            Some((place, flags)) => {
                is_system = flags.contains('3');
                headers.extend(is_system.then(|| format!("# {place}\" 3\n")));
                rest += line;
                // Only the end of an include is sure to be between declarations. A system macro has markers too.
                if !is_system && flags.contains('2') {
                    cut = (headers.len(), rest.len(), done + line.len());
                    if place.ends_with("<built-in>") && headers.len() >= MIN_BYTES {
                        break;
                    }
                }
            }
            None if is_system => headers += line,
            None if line.trim().is_empty() || line.starts_with("//") || line.starts_with("#define ") => {
                rest += line;
            }
            None => break,
        }
        done += line.len();
    }
    headers.truncate(cut.0);
    rest.truncate(cut.1);
    (headers, rest + &text[cut.2..])
}
