//! The files that host programs need, which the executable carries and unpacks into the cache.

use crate::vendor::TOOLS;
use sluice_flow::files;
use std::ffi::OsString;
use std::path::PathBuf;

const DRIVER: &[u8] = sluice_embed::driver_bytes!();
const DRIVER_FILE: &str = "lib/libsluice_icd.so";

pub struct Installation {
    pub root: PathBuf,
}

impl Installation {
    pub fn unpack() -> Result<Self, String> {
        let executable =
            std::env::current_exe().map_err(|error| format!("cannot find the running executable: {error}"))?;
        let root = files::cached("sdk", &[DRIVER, executable.as_os_str().as_encoded_bytes()], |root| {
            files::write(&root.join(DRIVER_FILE), DRIVER)?;
            let commands = root.join("bin");
            let link = || {
                std::fs::create_dir(&commands).and_then(|()| {
                    TOOLS
                        .iter()
                        .chain(&["sluice"])
                        .try_for_each(|tool| std::os::unix::fs::symlink(&executable, commands.join(tool)))
                })
            };
            link().map_err(|error| files::failure("write in", &commands, error))
        })?;
        // This file names the folder, whose name is known only now.
        let (registration, driver) =
            (root.join("vendors/sluice.icd"), format!("{}\n", root.join(DRIVER_FILE).display()));
        if files::read_text(&registration).ok().as_ref() != Some(&driver) {
            files::write(&registration, driver)?;
        }
        Ok(Self { root })
    }

    /// Makes Sluice the only OpenCL platform, and puts the vendor's commands first on `PATH`.
    pub fn environment(&self) -> Result<Vec<(&'static str, OsString)>, String> {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let path = std::env::join_paths([self.root.join("bin")].into_iter().chain(std::env::split_paths(&inherited)));
        Ok(vec![
            (
                "PATH",
                path.map_err(|error| {
                    format!("the cache cannot be put on PATH: {error}\n  fix: set SLUICE_CACHE to another folder")
                })?,
            ),
            ("OCL_ICD_VENDORS", self.root.join("vendors/").into()),
            ("OCL_ICD_FILENAMES", OsString::new()),
            ("INTELFPGAOCLSDKROOT", self.root.clone().into()),
            ("ALTERAOCLSDKROOT", self.root.clone().into()),
        ])
    }
}
