//! OpenCL C, SYCL and HLS C++ to the kernel IR. Clang parses, LLVM inlines and promotes scalars, and the rest is here.

mod annotation;
mod builtins;
mod cfg;
mod channels;
mod clang;
mod control;
pub mod cxx;
mod dialect;
mod instruction;
mod lasting;
mod link;
mod llvm;
mod math;
mod memory;
mod messages;
mod prepare;
pub mod rtl;
mod signature;
mod translator;

pub use clang::{EXTENSIONS, Source};
pub use sluice_ir::Log;

use dialect::attributes::{Subject, checked};
use sluice_ir::{Program, Severity};

/// The option that keeps each variable with no initialiser in memory, where a checker can see a read of it.
pub const KEEP_UNSET: &str = "-fkeep-unset";

/// Expands includes and macros. `options` are OpenCL build options. The result needs no other file.
pub fn preprocess(source: Source, options: &[String], log: &mut Log) -> Option<String> {
    match source {
        Source::File(path) if cxx::is_source(path) => {
            let is_clangs = |option: &&String| ["-D", "-U", "-I", "-std="].iter().any(|flag| option.starts_with(flag));
            cxx::preprocess(path, &options.iter().filter(is_clangs).cloned().collect::<Vec<_>>(), log)
        }
        _ => clang::preprocess(source, options, log),
    }
}

/// The kernels and channels of a preprocessed source, or `None` if the log holds an error.
pub fn translate(preprocessed: &str, options: &[String], log: &mut Log) -> Option<Program> {
    translate_linked(&[preprocessed], options, &[], |_, _| Err("there is no cache".into()), log)
}

/// Whether preprocessed sources compile and can be joined. They may call functions that none of them defines.
pub fn check(units: &[&str], options: &[String], log: &mut Log) -> Option<()> {
    assemble(units, options, log).map(drop)
}

fn assemble(units: &[&str], options: &[String], log: &mut Log) -> Option<String> {
    let units = units.iter().map(|unit| clang::compile(&dialect::respell(unit, log), options, log));
    let joined = link::join(units.collect::<Option<_>>()?);
    log.check(joined)
}

/// As [`translate`], for several translation units. `cache` keeps precompiled C++ headers.
pub fn translate_linked(
    units: &[&str],
    options: &[String],
    library: &[rtl::Binding],
    cache: cxx::Cache,
    log: &mut Log,
) -> Option<Program> {
    let (known, has) = (log.diagnostics.len(), |option: &str| options.iter().any(|given| given == option));
    let program = if units.iter().any(|unit| cxx::is_unit(unit)) {
        cxx::translate(units, options, cache, log)?
    } else {
        translate_assembly(&rtl::bind(assemble(units, options, log)?, library, log)?, has(KEEP_UNSET), log)?
    };
    if has("-w") {
        log.diagnostics.truncate(known);
    } else if has("-Werror") {
        // What Sluice has no use for is no fault of a source that the vendor's compiler took without a warning.
        let faults = log.diagnostics[known..].iter_mut().filter(|warning| warning.code != "no-effect");
        faults.for_each(|warning| warning.severity = Severity::Error);
        if log.diagnostics[known..].iter().any(|it| it.severity == Severity::Error) {
            return None;
        }
    }
    Some(program)
}

fn translate_assembly(assembly: &str, keeps_unset: bool, log: &mut Log) -> Option<Program> {
    let module = llvm::Module::parse(assembly);
    let annotated = annotation::take_from_params(&module, &mut log.sources);
    channels::pass_payloads_by_value(&module);
    for helper in module.functions().filter(|function| !function.is_kernel()) {
        let checked = checked(annotation::of_global(&module, helper, &mut log.sources), Subject::Helper, log);
        log.check(checked)?;
    }
    if keeps_unset {
        prepare::keep_unset_variables(&module);
    }
    let prepared = prepare::inline_and_simplify(&module, &mut log.sources);
    log.check(prepared)?;
    let mut program = Program::default();
    let kernels: Vec<_> = module
        .functions()
        .filter(|function| function.is_kernel())
        .map(|function| {
            let kernel = translator::translate(&module, function, &annotated, &mut program, log);
            log.check(kernel)
        })
        .collect();
    Some(Program { kernels: kernels.into_iter().collect::<Option<_>>()?, sources: log.sources.clone(), ..program })
}
