//! The steps from a source to hardware, in order.

use crate::options::for_front_end;
use crate::{Binary, Design, Log, Options, Purpose, Source, binary, library};
use sluice_board::Board;
use sluice_ir::Program;
use sluice_netlist::verilog;

impl Binary {
    /// Preprocesses a source. Here and below, `None` means that the log holds an error.
    pub fn from_source(source: Source, options: &Options, board: &Board, log: &mut Log) -> Option<Self> {
        let name = match source {
            Source::File(path) => path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            Source::Text(_) => binary::HOST_NAME.to_owned(),
        };
        let macros: Vec<_> =
            board.names().map(|name| format!("-DAOCL_BOARD_{}=1", verilog::identifier(name))).collect();
        let text = sluice_frontend::preprocess(
            source,
            &[&macros, &options.preprocessor[..], &for_front_end(&options.language)].concat(),
            log,
        )?;
        Self {
            name,
            source: text,
            options: options.language.clone(),
            board: board.text.clone(),
            clock_mhz: board.clock_mhz,
            ..Self::default()
        }
        .with_libraries(options, board, log)
    }

    /// Finds the errors that do not depend on what it will be linked with.
    pub fn check(&self, log: &mut Log) -> Option<()> {
        sluice_frontend::check(&self.units().collect::<Vec<_>>(), &for_front_end(&self.options), log)
    }

    /// The kernels in the form that every engine runs.
    pub fn program(&self, log: &mut Log) -> Option<Program> {
        self.program_for(Purpose::Hardware, log)
    }

    /// The kernels as the front end gives them.
    pub(crate) fn translate(&self, purpose: Purpose, log: &mut Log) -> Option<Program> {
        let mut options = for_front_end(&self.options);
        options.extend((purpose == Purpose::Checking).then(|| sluice_frontend::KEEP_UNSET.into()));
        let library = if purpose == Purpose::Hardware { library::bindings(self, log)? } else { Vec::new() };
        let mut program = sluice_frontend::translate_linked(
            &self.units().collect::<Vec<_>>(),
            &options,
            &library,
            sluice_flow::files::precompiled,
            log,
        )?;
        program.kernels.iter_mut().for_each(|kernel| self.size_locals(kernel));
        Some(program)
    }

    pub fn program_for(&self, purpose: Purpose, log: &mut Log) -> Option<Program> {
        let mut program = self.translate(purpose, log)?;
        if purpose != Purpose::Checking {
            log.check(self.begin_tuning(&mut program.kernels))?;
        }
        let copies = program.kernels.iter().map(sluice_opt::channels::replicate).collect::<Result<Vec<_>, _>>();
        let copies = log.check(copies)?.concat();
        let optimized = sluice_ir::threads::map(&copies, |kernel| {
            let mut warnings = Vec::new();
            (sluice_opt::optimize_for(purpose, kernel, &mut warnings), warnings)
        });
        let check = |(kernel, warnings)| {
            log.diagnostics.extend(warnings);
            log.check(kernel)
        };
        let mut program = Program { kernels: optimized.into_iter().map(check).collect::<Option<_>>()?, ..program };
        for kernel in program.kernels.iter_mut().filter(|_| purpose == Purpose::Hardware) {
            let choices = self.tuning.get(&kernel.signature.name);
            choices.into_iter().for_each(|choices| sluice_opt::tuning::finish(kernel, choices));
        }
        // The board that it was built for sizes partial sums and decides about subnormals, so every engine rounds alike.
        if let Ok(board) = self.board() {
            let cycles = |operator, width| sluice_hls::reduction_cycles(&board, operator, width);
            for kernel in &mut program.kernels {
                sluice_opt::relax(kernel, board.device.has_hard_float(), cycles)
                    .into_iter()
                    .for_each(|relaxed| *kernel = relaxed);
                if board.device.has_hard_float() {
                    sluice_opt::flush_subnormals(kernel).into_iter().for_each(|flushed| *kernel = flushed);
                }
            }
        }
        log.diagnostics.dedup();
        let errors = sluice_opt::channels::connect(&mut program);
        if !errors.is_empty() {
            log.diagnostics.extend(errors);
            return None;
        }
        read_sources(log);
        Some(Program { sources: log.sources.clone(), ..program })
    }
}

pub fn hardware(name: &str, program: &Program, board: &Board, log: &mut Log) -> Option<Design> {
    let mut design = log.check(sluice_hls::compile(name, program, board))?;
    design.report.warnings.extend(log.diagnostics.iter().map(|diagnostic| sluice_report::Warning {
        place: sluice_report::Place { file: log.sources.name(diagnostic.pos).into(), line: diagnostic.pos.line },
        message: diagnostic.message.clone(),
        fix: diagnostic.fix.clone(),
    }));
    Some(design)
}

pub fn top_module(name: &str) -> String {
    verilog::identifier(&format!("{name}_top"))
}

/// The name and text of each Verilog file.
pub fn write_verilog(design: &Design, program: &Program) -> Vec<(String, String)> {
    verilog::write(&design.netlist, &program.sources, &design.report.name)
}

/// Reads those of the user's files that are still there, so that their lines can be shown.
fn read_sources(log: &mut Log) {
    for file in
        log.sources.files.iter_mut().filter(|file| file.text.is_empty() && std::path::Path::new(&file.name).is_file())
    {
        file.text = sluice_flow::files::read_text(file.name.as_ref()).unwrap_or_default();
    }
}

/// The log's diagnostics, each with the user's own line.
pub fn render(log: &mut Log) -> String {
    read_sources(log);
    log.render()
}
