//! The files that host programs need, which the executable carries and unpacks into the cache in the vendor's layout.

use crate::vendor::TOOLS;
use sluice_flow::{files, tool};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

const DRIVER: &[u8] = sluice_embed::driver_bytes!();

macro_rules! headers {
    ($($name:literal),*) => { [$(($name, include_bytes!(concat!("../include/", $name)) as &[u8])),*] };
}
const HEADERS: [(&str, &[u8]); 5] =
    headers!["CL/cl.h", "CL/cl.hpp", "CL/cl_ext.h", "CL/cl_ext_intelfpga.h", "CL/opencl.h"];

/// The vendor's libraries that makefiles name. Each is a linker script that stands for the OpenCL loader.
const LIBRARIES: &[&str] = &[
    "acl_emulator_kernel_rt",
    "alteracl",
    "alterahalmmd",
    "alterammdpcie",
    "altera_a10_ref_mmd",
    "intel_opae_mmd",
    "nalla_pcie_mmd",
];

/// Names further drivers. It is removed, because some loaders crash where it is empty.
pub const OTHER_DRIVERS: &str = "OCL_ICD_FILENAMES";

pub struct Installation {
    pub root: PathBuf,
}

/// One word of a shell's command.
pub fn quote(text: &OsStr) -> String {
    shlex::try_quote(&text.to_string_lossy()).expect("paths and variables hold no NUL").into_owned()
}

/// Mends a file that is damaged or from another release.
fn ensure(path: &Path, contents: &[u8]) -> Result<(), String> {
    if std::fs::read(path).is_ok_and(|found| found == contents) { Ok(()) } else { files::write(path, contents) }
}

/// The driver is too large to compare at each start, so a whole copy is marked with the executable's own time.
fn ensure_driver(path: &Path, executable: &Path) -> Result<(), String> {
    let built = executable.metadata().and_then(|metadata| metadata.modified()).ok();
    if path
        .metadata()
        .is_ok_and(|found| found.len() == DRIVER.len() as u64 && built.is_some() && found.modified().ok() == built)
    {
        return Ok(());
    }
    ensure(path, DRIVER)?;
    // Without the mark, the next start only compares again.
    _ = built.map(|time| std::fs::File::open(path).and_then(|file| file.set_modified(time)));
    Ok(())
}

fn ensure_link(path: &Path, target: &Path) -> Result<(), String> {
    let is_right = || std::fs::read_link(path).is_ok_and(|found| found == target);
    if is_right() {
        return Ok(());
    }
    if path.symlink_metadata().is_ok() && !is_right() {
        _ = std::fs::remove_file(path);
    }
    // Another process may make the same link at the same time.
    let linked =
        path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::os::unix::fs::symlink(target, path));
    linked.or_else(|error| if is_right() { Ok(()) } else { Err(files::failure("write", path, error)) })
}

/// Build systems look for the loader itself in the folder that `aocl link-config` names. Without a compiler or a loader,
/// nothing can be linked anyway.
fn ensure_loader(link: &Path) -> Result<(), String> {
    if link.exists() {
        return Ok(());
    }
    let printed = tool::run(Command::new("cc").arg("-print-file-name=libOpenCL.so.1")).unwrap_or_default();
    let loader = Path::new(printed.trim_end());
    if loader.is_absolute() { ensure_link(link, loader) } else { Ok(()) }
}

impl Installation {
    pub fn unpack() -> Result<Self, String> {
        let executable =
            std::env::current_exe().map_err(|error| format!("cannot find the running executable: {error}"))?;
        let installation =
            Self { root: files::cached("sdk", &[executable.as_os_str().as_encoded_bytes()], |_| Ok(()))? };
        let (root, driver) = (&installation.root, installation.libraries().join("libsluice_icd.so"));
        ensure_driver(&driver, &executable)?;
        ensure(&root.join("vendors/sluice.icd"), &[driver.as_os_str().as_encoded_bytes(), b"\n"].concat())?;
        ensure(
            &root.join("init_opencl.sh"),
            format!("eval \"$({} env)\"\n", quote(executable.as_os_str())).as_bytes(),
        )?;
        let mut headers = HEADERS.iter().chain(crate::cxx::headers::HEADERS);
        headers.try_for_each(|(name, text)| ensure(&installation.headers().join(name), text))?;
        for name in LIBRARIES {
            ensure(&installation.libraries().join(format!("lib{name}.so")), b"INPUT(-lOpenCL)\n")?;
        }
        ensure_loader(&installation.libraries().join("libOpenCL.so"))?;
        TOOLS.iter().chain(&["sluice"]).try_for_each(|tool| ensure_link(&root.join("bin").join(tool), &executable))?;
        Ok(installation)
    }

    pub fn headers(&self) -> PathBuf {
        self.root.join("host/include")
    }

    pub fn libraries(&self) -> PathBuf {
        self.root.join("host/linux64/lib")
    }

    /// Makes Sluice the only OpenCL platform, and has the vendor's commands, headers and libraries found first.
    pub fn environment(&self) -> Result<Vec<(&'static str, OsString)>, String> {
        let search_first = |variable: &'static str, folder: PathBuf| {
            let inherited = std::env::var_os(variable).filter(|list| !list.is_empty());
            let others = inherited.iter().flat_map(std::env::split_paths).filter(|other| *other != folder);
            std::env::join_paths([folder.clone()].into_iter().chain(others)).map(|list| (variable, list)).map_err(
                |error| {
                    format!("the cache cannot be put on {variable}: {error}\n  fix: set SLUICE_CACHE to another folder")
                },
            )
        };
        Ok(vec![
            search_first("PATH", self.root.join("bin"))?,
            search_first("CPATH", self.headers())?,
            search_first("LIBRARY_PATH", self.libraries())?,
            ("OCL_ICD_VENDORS", self.root.join("vendors/").into()),
            ("INTELFPGAOCLSDKROOT", self.root.clone().into()),
            ("ALTERAOCLSDKROOT", self.root.clone().into()),
        ])
    }
}
