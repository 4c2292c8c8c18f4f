//! Lines and variables for a debugger, which finds compiled code through LLVM's JIT interface.

use inkwell::basic_block::BasicBlock;
use inkwell::debug_info::*;
use inkwell::llvm_sys::debuginfo::LLVMDIBuilderInsertDeclareRecordAtEnd;
use inkwell::module::FlagBehavior;
use inkwell::values::{AsValueRef, FunctionValue, IntValue, PointerValue};
use rustc_hash::{FxHashMap, FxHashSet};
use sluice_ir::{Inst, Kernel, Op, Operator, Pos, Sources};
use sluice_jit::{Emitted, Emitter};
use std::sync::Arc;

const DW_ATE_FLOAT: u32 = 4;
const DW_ATE_SIGNED: u32 = 5;

pub struct DebugInfo<'c> {
    builder: DebugInfoBuilder<'c>,
    /// The kernel's function, as seen from each source file.
    scopes: Vec<DIScope<'c>>,
    variables: FxHashMap<Arc<str>, (PointerValue<'c>, u32)>,
}

impl<'c> DebugInfo<'c> {
    pub fn new(
        emitter: &Emitter<'c>,
        function: FunctionValue<'c>,
        sources: &Sources,
        kernel: &Kernel,
    ) -> Emitted<Self> {
        let (module, home) = (&emitter.module, kernel.signature.pos);
        let version = emitter.number(debug_metadata_version().into(), 32);
        module.add_basic_value_flag("Debug Info Version", FlagBehavior::Warning, version);
        let folder = std::env::current_dir().unwrap_or_default().display().to_string();
        let (language, kind) = (DWARFSourceLanguage::C99, DWARFEmissionKind::Full);
        let (builder, unit) = module.create_debug_info_builder(
            true,
            language,
            sources.name(home),
            &folder,
            "Sluice",
            false,
            "",
            0,
            "",
            kind,
            0,
            false,
            false,
            "",
            "",
        );
        let (file, flags) = (unit.get_file(), DIFlags::PUBLIC);
        let signature = builder.create_subroutine_type(file, None, &[], flags);
        let (name, line) = (&kernel.signature.name, home.line);
        let subprogram = builder.create_function(
            unit.as_debug_info_scope(),
            name,
            Some(""),
            file,
            line,
            signature,
            false,
            true,
            line,
            flags,
            false,
        );
        function.set_subprogram(subprogram);
        let whole = subprogram.as_debug_info_scope();
        let scope = |name: &str| {
            builder.create_lexical_block(whole, builder.create_file(name, &folder), 0, 0).as_debug_info_scope()
        };
        let scopes = sources
            .files
            .iter()
            .map(|file| if file.name == sources.name(home) { whole } else { scope(&file.name) })
            .collect();
        let mut info = Self { builder, scopes, variables: FxHashMap::default() };
        let floats = floats(kernel);
        for inst in kernel.insts.values().filter(|inst| matches!(inst.width, 8 | 16 | 32 | 64)) {
            let Some(name) = inst.name.clone().filter(|name| !info.variables.contains_key(name)) else { continue };
            let (ty, encoding) = match (floats.contains(&name), inst.width) {
                (true, 32) => ("float", DW_ATE_FLOAT),
                (true, 64) => ("double", DW_ATE_FLOAT),
                (_, width) => (["char", "short", "int", "long"][width.ilog2() as usize - 3], DW_ATE_SIGNED),
            };
            let ty = info.builder.create_basic_type(ty, inst.width.into(), encoding, flags).expect("it has a name");
            let variable =
                info.builder.create_auto_variable(whole, &name, file, inst.pos.line, ty.as_type(), true, flags, 0);
            let place = emitter.builder.build_alloca(emitter.int(inst.width), "")?;
            let location = info.builder.create_debug_location(emitter.context, line, 0, whole, None);
            let block = emitter.builder.get_insert_block().expect("the builder has a place");
            info.declare(place, variable, location, block);
            info.variables.insert(name, (place, inst.width));
        }
        info.locate(emitter, home);
        Ok(info)
    }

    /// Inkwell's own method mistakes the record that LLVM 19 gives back for an instruction.
    #[allow(unsafe_code)]
    fn declare(
        &self,
        place: PointerValue<'c>,
        variable: DILocalVariable<'c>,
        at: DILocation<'c>,
        block: BasicBlock<'c>,
    ) {
        let [variable, whole, at] =
            [variable.as_mut_ptr(), self.builder.create_expression(Vec::new()).as_mut_ptr(), at.as_mut_ptr()];
        // Safety: every handle is live, and of the module that this builder was made for.
        unsafe {
            LLVMDIBuilderInsertDeclareRecordAtEnd(
                self.builder.as_mut_ptr(),
                place.as_value_ref(),
                variable,
                whole,
                at,
                block.as_mut_ptr(),
            )
        };
    }

    pub fn locate(&self, emitter: &Emitter<'c>, pos: Pos) {
        if let Some(&scope) = self.scopes.get(pos.file as usize).filter(|_| pos.is_known()) {
            emitter.builder.set_current_debug_location(self.builder.create_debug_location(
                emitter.context,
                pos.line,
                0,
                scope,
                None,
            ));
        }
    }

    /// Shows a result as the variable that holds it.
    pub fn assign(&self, emitter: &Emitter<'c>, inst: &Inst, bits: IntValue<'c>) -> Emitted<()> {
        match inst.name.as_ref().and_then(|name| self.variables.get(name)) {
            Some(&(place, width)) => emitter.builder.build_store(place, emitter.resize(bits, width, true)?).map(drop),
            None => Ok(()),
        }
    }

    pub fn finish(&self) {
        self.builder.finalize();
    }
}

/// The IR has no types, so a variable is taken for a float if a float operator makes or takes it.
fn floats(kernel: &Kernel) -> FxHashSet<Arc<str>> {
    use Operator::*;
    let mut names = FxHashSet::default();
    for inst in kernel.insts.values() {
        let Op::Pure(operator) = inst.op else { continue };
        if operator.is_float() && !matches!(operator, SToF | UToF) {
            names.extend(inst.args.iter().filter_map(|&arg| kernel[arg].name.clone()));
        }
        if operator.is_float() && !matches!(operator, FToS | FToU | FEq | FLt | FLe) {
            names.extend(inst.name.clone());
        }
    }
    names
}
