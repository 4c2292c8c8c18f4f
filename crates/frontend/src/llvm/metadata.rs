//! Metadata: loop hints, kernel arguments and debug records.

use super::{Val, text, val};
use inkwell::llvm_sys::{core::*, debuginfo::*};
use sluice_ir::{Pos, Sources};

impl<'m> Val<'m> {
    fn metadata_kind(self, name: &str) -> u32 {
        unsafe { LLVMGetMDKindIDInContext(LLVMGetTypeContext(self.ty().0), name.as_ptr().cast(), name.len() as u32) }
    }

    /// Attaches a node to an instruction.
    pub fn set_metadata(self, kind: &str, node: Self) {
        unsafe { LLVMSetMetadata(self.0, self.metadata_kind(kind), node.0) }
    }

    /// Attaches a list of nodes to a function.
    pub fn set_metadata_list(self, kind: &str, nodes: impl Iterator<Item = Self>) {
        unsafe {
            let mut nodes: Vec<_> = nodes.map(|node| LLVMValueAsMetadata(node.0)).collect();
            let list = LLVMMDNodeInContext2(LLVMGetTypeContext(self.ty().0), nodes.as_mut_ptr(), nodes.len());
            LLVMGlobalSetMetadata(self.0, self.metadata_kind(kind), list);
        }
    }

    /// The name of a node that is a local variable.
    pub fn variable_name(self) -> Option<String> {
        (*self.nodes().get(1)?)?.as_metadata_string()
    }

    /// The size of a local variable, if it is an array.
    pub fn array_bytes(self) -> Option<u64> {
        const ARRAY: u16 = 0x01;
        // DWARF's tags for `typedef`, `const` and `volatile`.
        const WRAPPERS: [u16; 3] = [0x16, 0x26, 0x35];
        // The fourth operand of a variable or a derived type is its type.
        let type_of = |node: &Self| *node.nodes().get(3)?;
        unsafe {
            let mut types = std::iter::successors(type_of(&self), type_of).map(|ty| LLVMValueAsMetadata(ty.0));
            let ty = types.find(|&ty| !WRAPPERS.contains(&LLVMGetDINodeTag(ty)))?;
            let is_array = LLVMGetDINodeTag(ty) == ARRAY && LLVMDITypeGetFlags(ty) & LLVMDIFlagVector == 0;
            is_array.then(|| LLVMDITypeGetSizeInBits(ty) / 8)
        }
    }

    /// The node of this kind on an instruction or a function.
    pub fn metadata(self, kind: &str) -> Option<Self> {
        unsafe {
            let context = LLVMGetTypeContext(self.ty().0);
            let kind = self.metadata_kind(kind);
            if !self.is_function() {
                return val(LLVMGetMetadata(self.0, kind));
            }
            let mut count = 0;
            let entries = LLVMGlobalCopyAllMetadata(self.0, &mut count);
            let entry = (0..count as u32).find(|&index| LLVMValueMetadataEntriesGetKind(entries, index) == kind);
            let node =
                entry.map(|index| LLVMMetadataAsValue(context, LLVMValueMetadataEntriesGetMetadata(entries, index)));
            LLVMDisposeValueMetadataEntries(entries);
            val(node?)
        }
    }

    /// The operands of a node, or the one value that the metadata wraps.
    pub fn nodes(self) -> Vec<Option<Self>> {
        unsafe {
            if LLVMIsAMDNode(self.0).is_null() {
                return Vec::new();
            }
            let mut raw = vec![std::ptr::null_mut(); LLVMGetMDNodeNumOperands(self.0) as usize];
            LLVMGetMDNodeOperands(self.0, raw.as_mut_ptr());
            raw.into_iter().map(val).collect()
        }
    }

    pub fn as_metadata_string(self) -> Option<String> {
        let mut length = 0;
        let start = unsafe { LLVMGetMDString(self.0, &mut length) };
        (!start.is_null()).then(|| text(start, length as usize))
    }

    /// The position of a node that is a source location or a local variable.
    pub fn metadata_pos(self, sources: &mut Sources) -> Option<Pos> {
        unsafe {
            let node = LLVMValueAsMetadata(self.0);
            let (file, line) = match LLVMGetMetadataKind(node) {
                LLVMMetadataKind::LLVMDILocationMetadataKind => {
                    (LLVMDIScopeGetFile(LLVMDILocationGetScope(node)), LLVMDILocationGetLine(node))
                }
                LLVMMetadataKind::LLVMDILocalVariableMetadataKind => {
                    (LLVMDIVariableGetFile(node), LLVMDIVariableGetLine(node))
                }
                _ => return None,
            };
            let mut length = 0;
            let start = (!file.is_null()).then(|| LLVMDIFileGetFilename(file, &mut length))?;
            Some(sources.pos(&text(start, length as usize), line))
        }
    }
}
