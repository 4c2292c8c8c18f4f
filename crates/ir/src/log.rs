//! What a compilation has to say.

use crate::{Diagnostic, Sources};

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

    /// Logs a diagnostic once, however many kernels or macros repeat it.
    pub fn report(&mut self, diagnostic: Diagnostic) {
        if !self.diagnostics.contains(&diagnostic) {
            self.diagnostics.push(diagnostic);
        }
    }

    /// The value, or else `None` with the error logged.
    pub fn check<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|error| self.diagnostics.push(error)).ok()
    }
}
