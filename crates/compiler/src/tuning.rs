//! The settings file that `sluice tune` writes, and what it can hold for a program.

use crate::{Binary, Log, Purpose};
use serde::{Deserialize, Serialize};
use sluice_ir::{Diagnostic, Kernel, NdRange, Pos};
pub use sluice_opt::tuning::{Choices, Kind, Knob};
use std::collections::BTreeMap;
use std::path::Path;

const FORMAT: u32 = 1;

/// The choices for each kernel, by its name.
pub type Tuning = BTreeMap<String, Choices>;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SettingsFile {
    format: u32,
    /// A built-in board's name, or the path of a board file.
    pub board: Option<String>,
    pub clock_mhz: Option<f64>,
    #[serde(default)]
    pub kernels: Tuning,
}

impl SettingsFile {
    pub fn new(board: Option<String>, clock_mhz: f64, kernels: Tuning) -> Self {
        Self { format: FORMAT, board, clock_mhz: Some(clock_mhz), kernels }
    }

    pub fn read(path: &Path) -> Result<Self, String> {
        let refuse =
            |reason: &str| format!("{}: {}\n  fix: run `sluice tune` again", path.display(), reason.trim_end());
        let file: Self =
            toml::from_str(&sluice_flow::files::read_text(path)?).map_err(|error| refuse(&error.to_string()))?;
        if file.format == FORMAT { Ok(file) } else { Err(refuse("`format` must be 1")) }
    }

    pub fn to_text(&self) -> String {
        toml::to_string(self).expect("plain data can be written")
    }
}

impl Binary {
    /// Makes the choices in kernels from the front end.
    pub(crate) fn begin_tuning(&self, kernels: &mut [Kernel]) -> Result<(), Diagnostic> {
        for (name, choices) in &self.tuning {
            let kernel = kernels.iter_mut().find(|kernel| kernel.signature.name == *name).ok_or_else(|| {
                let message = format!("the settings are for a kernel `{name}`, and the source has none");
                Diagnostic::error("settings", Pos::default(), message, "run `sluice tune` on this source again")
            })?;
            *kernel = sluice_opt::tuning::begin(kernel, choices)?;
        }
        Ok(())
    }

    /// What can be chosen, each with its kernel's name. `range` gives a kernel's launch, or `None` to leave it alone.
    pub fn knobs(&self, range: impl Fn(&Kernel) -> Option<NdRange>, log: &mut Log) -> Option<Vec<(String, Knob)>> {
        let (source, optimized) = (self.translate(Purpose::Hardware, log)?, self.program(log)?);
        let knobs = |kernel: &Kernel| {
            let name = &kernel.signature.name;
            let built = optimized.kernels.iter().find(|built| built.signature.name == *name)?;
            let knobs = sluice_opt::tuning::knobs(kernel, built, &range(built)?);
            Some(knobs.into_iter().map(|knob| (name.clone(), knob)).collect::<Vec<_>>())
        };
        Some(source.kernels.iter().filter_map(knobs).flatten().collect())
    }
}
