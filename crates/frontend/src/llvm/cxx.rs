//! What taking kernels out of a C++ program needs beyond the rest: names, linkage and the chain of inlined calls.

use super::{Module, Type, TypeKind, Val, text, val};
use inkwell::llvm_sys::{LLVMLinkage, LLVMVisibility, comdat::LLVMSetComdat, core::*, debuginfo::*};
use std::ffi::{CStr, c_char};

fn owned(message: *mut c_char) -> String {
    let copy = unsafe { CStr::from_ptr(message) }.to_string_lossy().into_owned();
    unsafe { LLVMDisposeMessage(message) };
    copy
}

impl Module {
    pub fn assembly(&self) -> String {
        unsafe { LLVMSetIsNewDbgInfoFormat(self.0, 1) };
        owned(unsafe { LLVMPrintModuleToString(self.0) })
    }

    /// Removes all that only the host uses.
    pub fn keep_only(&self, is_root: impl Fn(Val) -> bool) {
        let lists = ["llvm.global_ctors", "llvm.global_dtors", "llvm.used", "llvm.compiler.used"];
        for list in self.globals().filter(|global| lists.contains(&&global.name()[..])).collect::<Vec<_>>() {
            unsafe { LLVMDeleteGlobal(list.0) }
        }
        for value in self.functions().chain(self.globals()) {
            if value.is_defined() && !value.name().starts_with("llvm.") {
                let linkage =
                    if is_root(value) { LLVMLinkage::LLVMExternalLinkage } else { LLVMLinkage::LLVMInternalLinkage };
                unsafe {
                    LLVMSetComdat(value.0, std::ptr::null_mut());
                    LLVMSetVisibility(value.0, LLVMVisibility::LLVMDefaultVisibility);
                    LLVMSetLinkage(value.0, linkage);
                }
            }
        }
        self.run_passes(
            "globaldce,function(lower-invoke,simplifycfg<no-speculate-blocks;no-simplify-cond-branch>),globaldce",
        );
    }
}

impl Type<'_> {
    pub fn assembly(self) -> String {
        match self.struct_name() {
            Some(name) => format!("%{}", quoted(&name)),
            None => owned(unsafe { LLVMPrintTypeToString(self.0) }),
        }
    }

    pub fn struct_name(self) -> Option<String> {
        let name = (self.kind() == TypeKind::LLVMStructTypeKind).then(|| unsafe { LLVMGetStructName(self.0) })?;
        (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned())
    }
}

/// A name or a string in LLVM assembly.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", text.bytes().map(|byte| format!("\\{byte:02X}")).collect::<String>())
}

impl<'m> Val<'m> {
    /// LLVM adds a suffix if the name is taken.
    pub fn rename(self, name: &str) {
        unsafe { LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()) }
    }

    pub fn is_read_only(self) -> bool {
        self.is_global_variable() && unsafe { LLVMIsGlobalConstant(self.0) != 0 }
    }

    /// The function that holds an instruction.
    pub fn function(self) -> Option<Self> {
        val(unsafe { LLVMIsAInstruction(self.0) })?;
        val(unsafe { LLVMGetBasicBlockParent(LLVMGetInstructionParent(self.0)) })
    }

    /// The bare name that the source gives a function or a global variable.
    pub fn source_name(self) -> Option<String> {
        if self.is_function() {
            return self.metadata("dbg")?.nodes()[2]?.as_metadata_string();
        }
        unsafe {
            let (context, mut count) = (LLVMGetTypeContext(self.ty().0), 0);
            let entries = LLVMGlobalCopyAllMetadata(self.0, &mut count);
            // The kind `dbg` has the fixed number 0.
            let entry = (0..count as u32).find(|&index| LLVMValueMetadataEntriesGetKind(entries, index) == 0);
            let node = entry.map(|index| LLVMValueMetadataEntriesGetMetadata(entries, index));
            LLVMDisposeValueMetadataEntries(entries);
            let variable = val(LLVMMetadataAsValue(context, LLVMDIGlobalVariableExpressionGetVariable(node?)))?;
            variable.nodes()[1]?.as_metadata_string()
        }
    }

    /// The byte offset and name of each member of the class that a local variable's debug node has as its type.
    pub fn member_names(self) -> Vec<(u64, String)> {
        let members = self.nodes()[3].and_then(|class| *class.nodes().get(4)?).map(Val::nodes).unwrap_or_default();
        let named = |member: Val| unsafe {
            let (node, mut length) = (LLVMValueAsMetadata(member.0), 0);
            let is_field = matches!(LLVMGetMetadataKind(node), LLVMMetadataKind::LLVMDIDerivedTypeMetadataKind)
                && LLVMDITypeGetSizeInBits(node) > 0;
            is_field.then(|| (LLVMDITypeGetOffsetInBits(node) / 8, text(LLVMDITypeGetName(node, &mut length), length)))
        };
        members.into_iter().flatten().filter_map(named).collect()
    }

    /// An instruction's location, then that of each call through which it was inlined.
    pub fn locations(self) -> Vec<Self> {
        let some = |node: inkwell::llvm_sys::prelude::LLVMMetadataRef| (!node.is_null()).then_some(node);
        unsafe {
            let first = some(LLVMInstructionGetDebugLoc(self.0));
            std::iter::successors(first, |&node| some(LLVMDILocationGetInlinedAt(node)))
                .filter_map(|node| val(LLVMMetadataAsValue(LLVMGetTypeContext(self.ty().0), node)))
                .collect()
        }
    }

    pub fn set_location(self, location: Self) {
        unsafe { LLVMInstructionSetDebugLoc(self.0, LLVMValueAsMetadata(location.0)) }
    }
}
