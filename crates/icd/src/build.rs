//! The state of a program, and the steps that build it.

use crate::entry::*;
use opencl_sys::*;
use sluice_compiler::{Binary, Log, Options, Source, Stage, with_deep_stack};
use sluice_runtime::{Device, Executable};
use std::sync::Arc;

#[derive(Default)]
pub struct Build {
    pub binary: Option<Binary>,
    pub executable: Option<Arc<Executable>>,
    /// `None` until a step has been tried.
    pub succeeded: Option<bool>,
    pub options: String,
    pub log: String,
    /// Whether the executable's `__local` arguments are smaller than the binary now asks for.
    pub is_outgrown: bool,
}

/// The name by which a source includes it, and its text.
pub type Header = (String, String);

impl Build {
    pub fn status(&self) -> cl_int {
        self.succeeded.map_or(CL_BUILD_NONE, |succeeded| if succeeded { CL_BUILD_SUCCESS } else { CL_BUILD_ERROR })
    }

    /// Forgets the last build from source.
    pub fn restart(&mut self, line: String) -> Option<Options> {
        let options = Options::from_line(&line);
        let log = options.as_ref().err().map_or(String::new(), |error| format!("error: {error}\n"));
        *self = Self { succeeded: Some(false), options: line, log, ..Self::default() };
        options.ok()
    }

    fn step(&mut self, work: impl FnOnce(&mut Self, &mut Log) -> Option<()> + Send) -> bool {
        let mut log = Log::default();
        self.succeeded = Some(false);
        let succeeded = with_deep_stack(|| work(self, &mut log)).is_some();
        (self.succeeded, self.log) = (Some(succeeded), sluice_compiler::render(&mut log));
        if !succeeded {
            // Few hosts print the log.
            eprint!("{}", self.log);
        }
        succeeded
    }

    fn load(&mut self, device: &Device, log: &mut Log) -> Option<()> {
        let executable = Executable::new(self.binary.as_ref()?, &device.settings, log)?;
        device.load(&executable);
        (self.executable, self.is_outgrown) = (Some(Arc::new(executable)), false);
        Some(())
    }

    pub fn build_source(&mut self, device: &Device, source: &str, options: &Options) -> bool {
        self.step(|build, log| {
            build.binary = Some(Binary::from_source(Source::Text(source), options, &device.board(), log)?);
            build.load(device, log).or_else(|| build.binary.take().and(None))
        })
    }

    /// Takes the binary to `stage`.
    pub fn link(&mut self, device: &Device, stage: Stage) -> bool {
        self.step(|build, log| {
            let binary = build.binary.as_mut()?;
            binary.stage = stage;
            if stage == Stage::Executable { build.load(device, log) } else { binary.check(log) }
        })
    }

    #[cfg(not(feature = "llvm"))]
    pub fn compile(&mut self, _: &Device, _: &str, _: Options, _: &[Header]) -> Result<bool> {
        Err(CL_COMPILER_NOT_AVAILABLE)
    }

    #[cfg(feature = "llvm")]
    pub fn compile(&mut self, device: &Device, source: &str, mut options: Options, headers: &[Header]) -> Result<bool> {
        use sluice_flow::files;
        use std::path::{Component, Path};
        let folder = files::scratch().or(Err(CL_OUT_OF_RESOURCES))?;
        // Of two headers with one name, the first counts.
        for (name, text) in headers.iter().rev() {
            let stays_inside =
                Path::new(name).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
            require(stays_inside, CL_INVALID_VALUE)?;
            files::write(&folder.path().join(name), text).or(Err(CL_INVALID_VALUE))?;
        }
        options.preprocessor.insert(0, format!("-I{}", folder.path().display()));
        Ok(self.step(|build, log| {
            let binary = Binary::from_source(Source::Text(source), &options, &device.board(), log)?;
            binary.check(log).map(|()| build.binary = Some(Binary { stage: Stage::Object, ..binary }))
        }))
    }
}
