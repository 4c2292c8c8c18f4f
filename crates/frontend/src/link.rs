//! Joins separately compiled sources.

use crate::dialect::CHANNEL_SECTION;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::{Linkage, Module};
use sluice_ir::{Diagnostic, Pos};

/// Takes and gives LLVM assembly.
pub fn join(mut units: Vec<String>) -> Result<String, Diagnostic> {
    if units.len() == 1 {
        return Ok(units.remove(0));
    }
    let context = Context::create();
    let mut modules = units.iter().map(|assembly| {
        let buffer = MemoryBuffer::create_from_memory_range_copy(assembly.as_bytes(), "");
        let module = context.create_module_from_ir(buffer).expect("LLVM reads clang's output");
        allow_repeats(&module);
        module
    });
    let whole = modules.next().unwrap_or_else(|| context.create_module(""));
    modules.try_for_each(|module| whole.link_in_module(module)).map_err(|error| {
        let fix = "define it in one source only, or declare it `static`";
        Diagnostic::error("link", Pos::default(), error.to_string_lossy().trim_end(), fix)
    })?;
    Ok(whole.print_to_string().to_string_lossy().into_owned())
}

/// Sources that include one header each define its inline functions and its channels.
fn allow_repeats(module: &Module) {
    let inline = Attribute::get_named_enum_kind_id("inlinehint");
    let functions =
        module.get_functions().filter(|function| function.get_enum_attribute(AttributeLoc::Function, inline).is_some());
    let channels = module
        .get_globals()
        .filter(|global| global.get_section().is_some_and(|section| section.to_bytes() == CHANNEL_SECTION.as_bytes()));
    for shared in functions.map(|function| function.as_global_value()).chain(channels) {
        if !shared.is_declaration() && shared.get_linkage() == Linkage::External {
            shared.set_linkage(Linkage::WeakODR);
        }
    }
}
