//! Variables that keep their value between launches. Each is a memory of the kernel that uses it, so every attribute
//! and optimisation applies. One that several kernels use is a buffer.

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
    /// Makes each variable that is kept in global memory the buffer that is passed for it.
    pub fn bind_shared_variables(&mut self) -> Result<()> {
        let mut shared = Vec::new();
        for call in self.function.all_instructions().filter(|call| call.calls(IN_BUFFER)) {
            self.objects.insert(call.operand(0), self.objects[&call.operand(1)]);
            shared.push(call.operand(0));
        }
        for variable in self.module.globals().filter(|&it| is_writable(it) && it.ty().address_space() == GLOBAL) {
            let users = kernels_using(variable);
            if users.contains(&self.function) && users.iter().any(|&user| user != self.function) {
                self.share(variable)?;
                shared.push(variable);
            }
        }
        for variable in shared {
            for attribute in annotation::of_global(self.module, variable, &mut self.log.sources).0 {
                let message = format!("`{}` has no effect, because this variable is in global memory", attribute.name);
                let fix = "use it in one single work-item kernel only";
                self.log.report(Diagnostic::warning("no-effect", attribute.pos, message, fix));
            }
        }
        Ok(())
    }

    /// Kernels cannot share on-chip memory, so an OpenCL variable that several use gets a hidden parameter.
    fn share(&mut self, variable: Val<'a>) -> Result<()> {
        self.pointer_to(variable)?;
        let Kernel { signature, memories, .. } = &mut *self.ir.kernel_mut();
        let memory = &mut memories[self.objects[&variable]];
        if signature.attributes.get("autorun").is_some() {
            let message = format!("an autorun kernel cannot share `{}` with another kernel", memory.name);
            return Err(Diagnostic::error("unsupported", memory.pos, message, "send its value through a channel"));
        }
        let space = Space::Global { param: signature.params.len() as u32, restrict: true };
        signature.params.push(Param::shared(variable.name(), memory.space.contents().unwrap_or_default()));
        *memory = Memory { space, bytes: 0, attributes: Attributes::default(), ..memory.clone() };
        Ok(())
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

    /// Comes once the body has added the attributes that types and members ask for.
    pub fn drop_copies_of_lasting(&mut self) {
        for memory in self.ir.kernel_mut().memories.values_mut().filter(|memory| memory.is_lasting()) {
            if let Some(at) = memory.attributes.0.iter().position(|attribute| attribute.name == "private_copies") {
                let message = format!("`{}` lasts between launches, so it has one value and one copy", memory.name);
                let pos = memory.attributes.0.remove(at).pos;
                self.log.report(Diagnostic::warning("no-effect", pos, message, "remove `private_copies`"));
            }
        }
    }
}

fn kernels_using(value: Val<'_>) -> Vec<Val<'_>> {
    let through = |user| match Val::function(user) {
        Some(function) => vec![function],
        None => user.opcode().map(|_| kernels_using(user)).unwrap_or_default(),
    };
    value.users().flat_map(through).filter(|function| function.is_kernel()).collect()
}
