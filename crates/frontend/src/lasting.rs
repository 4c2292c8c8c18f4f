//! Variables that keep their value between launches. Each is a memory of the one kernel that uses it, so every attribute
//! and optimisation applies.

use crate::annotation;
use crate::llvm::Val;
use crate::memory::GLOBAL;
use crate::translator::{Result, Translator};
use sluice_ir::*;

/// `(variable, buffer)`: the variable is kept in global memory, where the host and other kernels reach it too.
pub const IN_BUFFER: &str = "sluice.keep.in_buffer";

/// Whether a global variable is one that kernels can write, other than `__local` memory.
pub fn is_writable(value: Val) -> bool {
    value.initializer().is_some() && !value.is_read_only() && [0, GLOBAL].contains(&value.ty().address_space())
}

impl<'a> Translator<'a> {
    /// Makes each variable that is kept in global memory the buffer that the host passes for it.
    pub fn bind_shared_variables(&mut self) {
        for call in self.function.all_instructions().filter(|call| call.calls(IN_BUFFER)) {
            self.objects.insert(call.operand(0), self.objects[&call.operand(1)]);
            for attribute in annotation::of_global(self.module, call.operand(0), &mut self.log.sources).0 {
                let message = format!("`{}` has no effect, because this variable is in global memory", attribute.name);
                self.log.report(Diagnostic::warning(
                    "no-effect",
                    attribute.pos,
                    message,
                    "use it in one single work-item kernel only",
                ));
            }
        }
    }

    /// `memory` is the variable as it is declared.
    pub fn lasting(&mut self, variable: Val<'a>, mut memory: Memory) -> Result<Memory> {
        if variable.pointee_type().holds(|ty| ty.is_pointer()) {
            let message = format!("`{}` lasts between launches, so it cannot hold a pointer", memory.name);
            return Err(Diagnostic::error("unsupported", memory.pos, message, "keep an index"));
        }
        // The RAM of an HLS component is filled again after each reset, unless its source says otherwise.
        let declared = annotation::of_global(self.module, variable, &mut self.log.sources);
        let is_static = variable.ty().address_space() == 0 && crate::cxx::hidden_bytes(variable) == 0;
        let usual = is_static.then(|| crate::cxx::attribute("init_on_reset", Vec::new(), memory.pos));
        memory.attributes.0.extend(declared.0.into_iter().find(|asked| asked.name.starts_with("init_on_")).or(usual));
        let mut initial = vec![0; memory.bytes as usize];
        self.write_constant(variable.initializer().expect("it is defined"), &mut initial)?;
        memory.bytes -= crate::cxx::hidden_bytes(variable);
        initial.truncate(memory.bytes as usize);
        Ok(Memory { space: Space::Lasting(initial.into()), ..memory })
    }

    /// Comes once the body has added the attributes of members.
    pub fn check_lasting(&mut self) -> Result<()> {
        let (ir, mut variables) = (self.ir, Vec::from_iter(self.objects.iter().map(|(&object, &id)| (id, object))));
        variables.retain(|&(id, _)| ir.kernel().memories[id].is_lasting());
        variables.sort_by_key(|&(id, _)| id);
        let accesses = ir.kernel().accesses();
        for (id, variable) in variables {
            let memory = &mut ir.kernel_mut().memories[id];
            if let Some(at) = memory.attributes.0.iter().position(|attribute| attribute.name == "private_copies") {
                let message = format!("`{}` lasts between launches, so it has one value and one copy", memory.name);
                let pos = memory.attributes.0.remove(at).pos;
                self.log.report(Diagnostic::warning("no-effect", pos, message, "remove `private_copies`"));
            }
            if let Some(other) = other_kernel(variable, self.function).filter(|_| !accesses[id].is_empty()) {
                let message = format!("two kernels use `{}`, which lasts between launches inside one", memory.name);
                let fix = "pass it in a buffer, or send its value through a channel";
                return Err(Diagnostic::error("unsupported", memory.pos, message, fix)
                    .with_note(self.function.pos(&mut self.log.sources), "this kernel uses it")
                    .with_note(other.pos(&mut self.log.sources), "and so does this"));
            }
        }
        Ok(())
    }
}

fn other_kernel<'m>(value: Val<'m>, own: Val<'m>) -> Option<Val<'m>> {
    value.users().find_map(|user| match user.function() {
        Some(function) => (function != own && function.is_kernel()).then_some(function),
        None => user.opcode().and_then(|_| other_kernel(user, own)),
    })
}
