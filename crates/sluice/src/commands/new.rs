//! `sluice new`.

use crate::Outcome;
use crate::installation::quote;
use sluice_flow::files;
use std::path::PathBuf;

const FILES: [(&str, &str); 4] = [
    ("Makefile", include_str!("../../../../examples/vector_add/Makefile")),
    ("host.c", include_str!("../../../../examples/vector_add/host.c")),
    ("vector_add.cl", include_str!("../../../../examples/vector_add/vector_add.cl")),
    (".gitignore", "/bin\n"),
];

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder to make
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn run(Arguments { folder }: &Arguments) -> Outcome {
    if let Some(path) = FILES.iter().map(|(name, _)| folder.join(name)).find(|path| path.symlink_metadata().is_ok()) {
        return Err(format!("{} is already there\n  fix: name a new folder", path.display()).into());
    }
    FILES.iter().try_for_each(|(name, text)| files::write(&folder.join(name), text))?;
    println!("Wrote a kernel, a host program and a Makefile. Run them with:");
    println!("  cd {} && sluice exec -- make run", quote(folder.as_os_str()));
    Ok(())
}
