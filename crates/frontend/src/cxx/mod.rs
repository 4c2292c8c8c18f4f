//! SYCL and HLS C++. The whole program is compiled as for the host, and each kernel is the call graph under an
//! instance of the headers' entry template.

mod compile;
mod entry;
mod legalize;
mod respell;

pub use compile::{QUIET, compiler, for_host, is_source, is_unit, preprocess};

pub(crate) use entry::hidden_bytes;

use crate::dialect::attributes::{Subject, checked};
use crate::llvm::Module;
use crate::{Log, annotation, channels, link, prepare, translator};
use sluice_ir::Program;

pub(crate) fn translate(units: &[&str], options: &[String], log: &mut Log) -> Option<Program> {
    let libraries = units.iter().flat_map(|unit| respell::library_files(unit, &mut log.sources)).collect();
    let compiled = units.iter().map(|unit| compile::for_device(unit, options, log)).collect::<Option<_>>()?;
    let whole = Module::parse(&log.check(link::join(compiled))?);
    whole.run_passes("no-op-module");
    let found = entry::find(&whole, &mut log.sources);
    let entries = log.check(found)?;
    whole.keep_only(|function| entries.iter().any(|entry| entry.symbol == function.name()));

    let module = Module::parse(&(whole.assembly() + &entry::kernels(&entries)));
    module.keep_only(|value| value.is_function() && value.is_kernel());
    legalize::rename(&module, &mut log.sources);
    let annotated = annotation::take_from_params(&module, &mut log.sources);
    channels::pass_payloads_by_value(&module);
    let prepared = prepare::inline_and_simplify(&module, &mut log.sources);
    log.check(prepared)?;
    let legal = legalize::after_inlining(&module, &libraries, &mut log.sources);
    log.check(legal)?;

    let mut program = Program::default();
    for (function, entry) in module.functions().filter(|function| function.is_kernel()).zip(entries) {
        let kernel = translator::translate(&module, function, &annotated, &mut program, log);
        let mut kernel = log.check(kernel)?;
        let attributes = checked(entry.attributes, Subject::Kernel, log);
        kernel.signature.attributes.0.extend(log.check(attributes)?.0);
        (kernel.signature.name, kernel.signature.pos) = (entry.name, entry.pos);
        kernel.memories.values_mut().filter(|memory| !memory.pos.is_known()).for_each(|memory| memory.pos = entry.pos);
        program.kernels.push(kernel);
    }
    Some(Program { sources: log.sources.clone(), ..program })
}
