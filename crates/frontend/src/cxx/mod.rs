//! SYCL and HLS C++. The whole program is compiled as for the host, and each kernel is the call graph under an
//! instance of the headers' entry template.

mod closure;
mod compile;
mod entry;
mod interface;
mod legalize;
mod marker;
mod precompile;
mod respell;
mod state;

pub use compile::{QUIET, compiler, for_host, is_source, is_unit, preprocess};
pub use precompile::Cache;
pub use respell::with_components;

pub(crate) use closure::LOCAL_TYPE;
pub(crate) use interface::BOUNDARY;
pub(crate) use marker::{attribute, implied};
pub(crate) use state::hidden_bytes;

use crate::dialect::attributes::{Subject, checked};
use crate::llvm::Module;
use crate::{Log, annotation, channels, link, prepare, translator};
use sluice_ir::{Attribute, II_WISH, Kernel, Program};

/// The option under which a loop that misses its `initiation_interval` gets a warning, in place of an error.
pub const SOFT_II: &str = "-fsoft-ii";

pub(crate) fn translate(units: &[&str], options: &[String], cache: Cache, log: &mut Log) -> Option<Program> {
    let libraries = units.iter().flat_map(|unit| respell::library_files(unit, &mut log.sources)).collect();
    let compiled = units.iter().map(|unit| compile::for_device(unit, options, cache, log)).collect::<Option<_>>()?;
    let whole = Module::parse(&log.check(link::join(compiled))?);
    whole.run_passes("no-op-module");
    let found = entry::find(&whole, &mut log.sources);
    let mut entries = log.check(found)?;
    whole.keep_only(|function| entries.iter().any(|entry| entry.symbol == function.name()));

    let module = Module::parse(&(whole.assembly() + &closure::kernels(&entries)));
    module.keep_only(|value| value.is_function() && value.is_kernel());
    let boundaries = interface::boundaries(&module, &mut log.sources);
    legalize::rename(&module, &mut log.sources);
    let boundaries = interface::named(boundaries);
    let annotated = annotation::take_from_params(&module, &mut log.sources);
    channels::pass_payloads_by_value(&module);
    let callable = legalize::before_inlining(&module, &libraries, &mut log.sources);
    log.check(callable)?;
    let prepared = prepare::inline_and_simplify(&module, &mut log.sources);
    log.check(prepared)?;
    let legal = legalize::after_inlining(&module, &libraries, &mut log.sources);
    log.check(legal)?;

    let mut program = Program::default();
    for (function, entry) in module.functions().filter(|function| function.is_kernel()).zip(&mut entries) {
        legalize::take_properties(function, entry, &libraries, log);
        let kernel = translator::translate(&module, function, &annotated, &mut program, log);
        let mut kernel = log.check(kernel)?;
        let (own, others) = entry.attributes.0.iter().cloned().partition::<Vec<_>, _>(is_for_launches);
        let attributes = checked(sluice_ir::Attributes(others), Subject::Kernel, log);
        kernel.signature.attributes.0.extend(log.check(attributes)?.0.into_iter().chain(own));
        (kernel.signature.name, kernel.signature.pos) = (entry.name.clone(), entry.pos);
        kernel.memories.values_mut().filter(|memory| !memory.pos.is_known()).for_each(|memory| memory.pos = entry.pos);
        if options.iter().any(|option| option == SOFT_II) {
            soften_intervals(&mut kernel);
        }
        program.kernels.push(kernel);
    }
    log.check(interface::connect(&mut program, &entries, boundaries))?;
    Some(Program { sources: log.sources.clone(), ..program })
}

/// Whether an attribute of a kernel says how its launches overlap.
fn is_for_launches(attribute: &Attribute) -> bool {
    ["pipelined", "max_concurrency"].contains(&&attribute.name[..]) && attribute.numbers.len() == 1
}

fn soften_intervals(kernel: &mut Kernel) {
    let pragmas =
        kernel.loops.values_mut().flat_map(|info| &mut info.pragmas.0).chain(&mut kernel.signature.attributes.0);
    pragmas.filter(|it| it.name == "ii" || it.name == "pipelined").for_each(|asked| asked.texts = vec![II_WISH.into()]);
}
