//! The state of one kernel's translation, and how LLVM's typed values map to bit vectors.

use crate::annotation::ParamAttributes;
use crate::cfg::{Block, Cfg};
use crate::channels::End;
use crate::dialect::AS_LOCAL;
use crate::llvm::{Module, Type, TypeKind, Val};
use crate::{Log, signature};
use rustc_hash::FxHashMap;
use sluice_ir::*;

pub type Result<T> = std::result::Result<T, Diagnostic>;

/// The scalars of a value in order: one for a number, one a lane or member, and an offset and a tag for a pointer.
pub type Leaves<'a> = Vec<Expr<'a>>;

pub struct Translator<'a> {
    pub module: &'a Module,
    pub function: Val<'a>,
    pub cfg: &'a Cfg<'a>,
    pub ir: &'a Builder,
    pub log: &'a mut Log,
    pub values: FxHashMap<Val<'a>, Leaves<'a>>,
    /// Whether the current block runs, within an iteration of its loop.
    pub predicate: Expr<'a>,
    pub edges: FxHashMap<(Block, Block), Expr<'a>>,
    /// The memory that each `alloca`, global variable and pointer parameter is.
    pub objects: FxHashMap<Val<'a>, MemoryId>,
    /// Loop pragmas waiting for the loop on their line.
    pub pragmas: FxHashMap<u32, Attributes>,
    pub named_arrays: Vec<MemoryId>,
    /// Gathers the channels of all kernels.
    pub program: &'a mut Program,
    pub print_buffer: Option<MemoryId>,
    pub pipes: FxHashMap<Val<'a>, End>,
    /// The variables that are `__local` though clang takes them for private.
    pub inner_locals: Vec<Val<'a>>,
}

pub fn translate(
    module: &Module,
    function: Val,
    annotated: &ParamAttributes,
    program: &mut Program,
    log: &mut Log,
) -> Result<Kernel> {
    let ir = Builder::new(signature::read(module, function, log)?);
    let mut translator = Translator {
        module,
        function,
        cfg: &Cfg::new(function),
        ir: &ir,
        log,
        values: FxHashMap::default(),
        predicate: ir.flag(true),
        edges: FxHashMap::default(),
        objects: FxHashMap::default(),
        pragmas: FxHashMap::default(),
        named_arrays: Vec::new(),
        program,
        print_buffer: None,
        pipes: FxHashMap::default(),
        inner_locals: function
            .all_instructions()
            .filter(|call| call.calls(AS_LOCAL))
            .map(|call| call.operand(0))
            .collect(),
    };
    translator.bind_params(annotated)?;
    translator.bind_shared_variables()?;
    translator.region(None)?;
    translator.drop_copies_of_lasting();
    translator.list_split_arrays();
    translator.warn_of_unused_pragmas();
    translator.order_shared_accesses();
    translator.order_handed_over_accesses();

    Ok(ir.finish())
}

impl<'a> Translator<'a> {
    pub fn unsupported(&self, what: &str, fix: &str) -> Diagnostic {
        Diagnostic::error("unsupported", self.ir.pos(), format!("{what} is not supported"), fix)
    }

    /// The byte offset and the width of each leaf of a type.
    pub fn layout(&self, ty: Type) -> Vec<(u32, u32)> {
        if ty.is_pointer() {
            return vec![(0, OFFSET_BITS), (OFFSET_BITS / 8, 64 - OFFSET_BITS)];
        }
        if let Some(width) = ty.scalar_width() {
            return vec![(0, width)];
        }
        let member = |index: u32| {
            let start = self.member_offset(ty, index) as u32;
            self.layout(ty.member(index)).into_iter().map(move |(offset, width)| (start + offset, width))
        };
        (0..ty.count() as u32).flat_map(member).collect()
    }

    pub fn member_offset(&self, aggregate: Type, index: u32) -> u64 {
        match aggregate.kind() {
            TypeKind::LLVMStructTypeKind => self.module.field_offset(aggregate, index),
            _ => u64::from(index) * self.module.size_of(aggregate.member(index)),
        }
    }

    pub fn widths(&self, ty: Type) -> Vec<u32> {
        self.layout(ty).into_iter().map(|(_, width)| width).collect()
    }

    pub fn leaves(&mut self, value: Val<'a>) -> Result<Leaves<'a>> {
        if let Some(leaves) = self.values.get(&value) {
            return Ok(leaves.clone());
        }
        let ty = value.ty();
        let leaves = if value.is_global_variable() {
            self.pointer_to(value)?
        } else if value.is_undefined() || value.is_null() {
            self.widths(ty).into_iter().map(|width| self.ir.constant(0u8, width)).collect()
        } else if let (Some(words), Some(width)) = (value.as_words(), ty.scalar_width()) {
            vec![self.ir.constant(words.iter().rev().fold(BigUint::ZERO, |high, &low| (high << 64) + low), width)]
        } else if value.is_constant() && value.opcode().is_some() {
            self.operation(value)?
        } else if value.is_constant() && ty.count() > 0 {
            let members = (0..ty.count() as u32).filter_map(|index| value.element(index));
            members.map(|member| self.leaves(member)).collect::<Result<Vec<_>>>()?.concat()
        } else {
            return Err(self.unsupported("this kind of value", "use numbers, vectors, structs and pointers to them"));
        };
        self.values.insert(value, leaves.clone());
        Ok(leaves)
    }

    pub fn scalar(&mut self, value: Val<'a>) -> Result<Expr<'a>> {
        Ok(self.leaves(value)?[0])
    }
}
