//! OpenCL C to the kernel IR. Clang parses, LLVM inlines and promotes scalars, and the rest is here.

mod annotation;
mod builtins;
mod cfg;
mod clang;
mod control;
mod dialect;
mod instruction;
mod llvm;
mod mangling;
mod memory;
mod prepare;
mod signature;
mod tokens;
mod translator;

pub use clang::{EXTENSIONS, Source};

use sluice_ir::{Diagnostic, Kernel, Sources};

/// The source files seen so far, and what there is to say about them.
#[derive(Clone, Debug, Default)]
pub struct Log {
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
}

impl Log {
    pub fn render(&self) -> String {
        self.diagnostics.iter().map(|diagnostic| diagnostic.render(&self.sources)).collect()
    }

    /// The value, or else `None` with the error logged.
    pub fn check<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|error| self.diagnostics.push(error)).ok()
    }
}

/// Expands includes and macros. `options` are OpenCL build options. The result needs no other file.
pub fn preprocess(source: Source, options: &[String], log: &mut Log) -> Option<String> {
    clang::preprocess(source, options, log)
}

/// The kernels of a preprocessed source, or `None` if the log holds an error.
pub fn translate(preprocessed: &str, options: &[String], log: &mut Log) -> Option<Vec<Kernel>> {
    let standard = dialect::respell(preprocessed, log);
    let assembly = clang::compile(&standard, options, log)?;
    let module = llvm::Module::parse(&assembly);
    let prepared = prepare::inline_and_simplify(&module, &mut log.sources);
    log.check(prepared)?;
    let kernels: Vec<_> = module
        .functions()
        .filter(|function| function.is_kernel())
        .map(|function| {
            let kernel = translator::translate(&module, function, log);
            log.check(kernel)
        })
        .collect();
    kernels.into_iter().collect()
}
