//! A safe, mostly read-only view of an LLVM module.
//!
//! Safety of this folder: a handle lives no longer than its [`Module`], and each accessor is used only on the kind
//! of value that its name says. Passes may free instructions, so no handle is kept across [`Module::run_passes`].
#![allow(unsafe_code)]

mod cxx;
mod edit;
mod metadata;

pub use cxx::quoted;
use inkwell::llvm_sys::ir_reader::LLVMParseIRInContext;
use inkwell::llvm_sys::{LLVMAttributeFunctionIndex, LLVMCallConv, LLVMValueKind};
pub use inkwell::llvm_sys::{LLVMIntPredicate, LLVMOpcode as Opcode, LLVMRealPredicate, LLVMTypeKind as TypeKind};
use inkwell::llvm_sys::{core::*, error::*, prelude::*, target::*, transforms::pass_builder::*};
use sluice_ir::{Pos, Sources};
use std::ffi::{CStr, CString, c_char};
use std::marker::PhantomData;

pub struct Module(LLVMModuleRef);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Val<'m>(LLVMValueRef, PhantomData<&'m ()>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Type<'m>(LLVMTypeRef, PhantomData<&'m ()>);

fn val<'m>(raw: LLVMValueRef) -> Option<Val<'m>> {
    (!raw.is_null()).then_some(Val(raw, PhantomData))
}

fn chain<'m>(
    first: LLVMValueRef,
    next: unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef,
) -> impl Iterator<Item = Val<'m>> {
    std::iter::successors(val(first), move |value| val(unsafe { next(value.0) }))
}

fn text(start: *const c_char, length: usize) -> String {
    if start.is_null() {
        return String::new();
    }
    String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(start.cast(), length) }).into_owned()
}

fn attribute_kind(name: &str) -> u32 {
    unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) }
}

impl Drop for Module {
    fn drop(&mut self) {
        // The context owns the module.
        unsafe { LLVMContextDispose(LLVMGetModuleContext(self.0)) }
    }
}

impl Module {
    pub fn parse(assembly: &str) -> Self {
        let (mut module, mut error) = (std::ptr::null_mut(), std::ptr::null_mut());
        unsafe {
            let buffer =
                LLVMCreateMemoryBufferWithMemoryRangeCopy(assembly.as_ptr().cast(), assembly.len(), c"".as_ptr());
            let failed = LLVMParseIRInContext(LLVMContextCreate(), buffer, &mut module, &mut error);
            assert!(failed == 0, "LLVM cannot read clang's output: {:?}", CStr::from_ptr(error));
        }
        Self(module)
    }

    pub fn functions(&self) -> impl Iterator<Item = Val<'_>> {
        chain(unsafe { LLVMGetFirstFunction(self.0) }, LLVMGetNextFunction)
    }

    pub fn globals(&self) -> impl Iterator<Item = Val<'_>> {
        chain(unsafe { LLVMGetFirstGlobal(self.0) }, LLVMGetNextGlobal)
    }

    pub fn run_passes(&self, passes: &str) {
        let passes = CString::new(passes).expect("pass names hold no NUL");
        unsafe {
            let options = LLVMCreatePassBuilderOptions();
            let error = LLVMRunPasses(self.0, passes.as_ptr(), std::ptr::null_mut(), options);
            LLVMDisposePassBuilderOptions(options);
            assert!(error.is_null(), "{:?}", CStr::from_ptr(LLVMGetErrorMessage(error)));
            // The C API of LLVM 19 can read debug records only in the form of calls.
            LLVMSetIsNewDbgInfoFormat(self.0, 0);
        }
    }

    /// The distance between array elements of this type.
    pub fn size_of(&self, ty: Type) -> u64 {
        unsafe { LLVMABISizeOfType(LLVMGetModuleDataLayout(self.0), ty.0) }
    }

    pub fn integer(&self, width: u32) -> Type<'_> {
        Type(unsafe { LLVMIntTypeInContext(LLVMGetModuleContext(self.0), width) }, PhantomData)
    }

    pub fn field_offset(&self, structure: Type, field: u32) -> u64 {
        unsafe { LLVMOffsetOfElement(LLVMGetModuleDataLayout(self.0), structure.0, field) }
    }
}

impl<'m> Type<'m> {
    pub fn kind(self) -> TypeKind {
        unsafe { LLVMGetTypeKind(self.0) }
    }

    pub fn is_pointer(self) -> bool {
        self.kind() == TypeKind::LLVMPointerTypeKind
    }

    /// The bits of an integer or a float.
    pub fn scalar_width(self) -> Option<u32> {
        match self.kind() {
            TypeKind::LLVMIntegerTypeKind => Some(unsafe { LLVMGetIntTypeWidth(self.0) }),
            TypeKind::LLVMHalfTypeKind => Some(16),
            TypeKind::LLVMFloatTypeKind => Some(32),
            TypeKind::LLVMDoubleTypeKind => Some(64),
            _ => None,
        }
    }

    /// The number of fields, elements or lanes.
    pub fn count(self) -> u64 {
        match self.kind() {
            TypeKind::LLVMStructTypeKind => unsafe { LLVMCountStructElementTypes(self.0) }.into(),
            TypeKind::LLVMArrayTypeKind => unsafe { LLVMGetArrayLength2(self.0) },
            TypeKind::LLVMVectorTypeKind => unsafe { LLVMGetVectorSize(self.0) }.into(),
            _ => 0,
        }
    }

    pub fn member(self, index: u32) -> Self {
        let is_struct = self.kind() == TypeKind::LLVMStructTypeKind;
        Type(
            unsafe { if is_struct { LLVMStructGetTypeAtIndex(self.0, index) } else { LLVMGetElementType(self.0) } },
            PhantomData,
        )
    }

    /// Whether it is a pointer or an opaque type, such as an event.
    pub fn is_handle(self) -> bool {
        self.is_pointer() || self.kind() == TypeKind::LLVMTargetExtTypeKind
    }

    pub fn is_union(self) -> bool {
        let name = (self.kind() == TypeKind::LLVMStructTypeKind).then(|| unsafe { LLVMGetStructName(self.0) });
        name.is_some_and(|name| !name.is_null() && unsafe { CStr::from_ptr(name) }.to_bytes().starts_with(b"union."))
    }

    /// Whether this type, or one inside it, passes the test.
    pub fn holds(self, test: fn(Self) -> bool) -> bool {
        let members = if self.kind() == TypeKind::LLVMStructTypeKind { self.count() } else { self.count().min(1) };
        test(self) || (0..members as u32).any(|index| self.member(index).holds(test))
    }

    pub fn address_space(self) -> u32 {
        unsafe { LLVMGetPointerAddressSpace(self.0) }
    }
}

/// Any value.
impl<'m> Val<'m> {
    fn kind(self) -> LLVMValueKind {
        unsafe { LLVMGetValueKind(self.0) }
    }

    pub fn ty(self) -> Type<'m> {
        Type(unsafe { LLVMTypeOf(self.0) }, PhantomData)
    }

    pub fn name(self) -> String {
        let mut length = 0;
        let start = unsafe { LLVMGetValueName2(self.0, &mut length) };
        text(start, length)
    }

    /// The opcode of an instruction or a constant expression.
    pub fn opcode(self) -> Option<Opcode> {
        match self.kind() {
            LLVMValueKind::LLVMInstructionValueKind => Some(unsafe { LLVMGetInstructionOpcode(self.0) }),
            LLVMValueKind::LLVMConstantExprValueKind => Some(unsafe { LLVMGetConstOpcode(self.0) }),
            _ => None,
        }
    }

    pub fn operand(self, index: u32) -> Self {
        Val(unsafe { LLVMGetOperand(self.0, index) }, PhantomData)
    }

    pub fn operands(self) -> impl Iterator<Item = Self> {
        (0..unsafe { LLVMGetNumOperands(self.0) } as u32).map(move |index| self.operand(index))
    }

    pub fn users(self) -> impl Iterator<Item = Self> {
        let some = |edge: LLVMUseRef| (!edge.is_null()).then_some(edge);
        std::iter::successors(some(unsafe { LLVMGetFirstUse(self.0) }), move |&edge| {
            some(unsafe { LLVMGetNextUse(edge) })
        })
        .filter_map(|edge| val(unsafe { LLVMGetUser(edge) }))
    }

    pub fn is_constant(self) -> bool {
        unsafe { LLVMIsConstant(self.0) != 0 }
    }

    pub fn is_function(self) -> bool {
        self.kind() == LLVMValueKind::LLVMFunctionValueKind
    }

    pub fn is_global_variable(self) -> bool {
        self.kind() == LLVMValueKind::LLVMGlobalVariableValueKind
    }

    pub fn is_undefined(self) -> bool {
        unsafe { LLVMIsUndef(self.0) != 0 }
    }

    pub fn is_null(self) -> bool {
        unsafe { LLVMIsNull(self.0) != 0 }
    }

    pub fn as_integer(self) -> Option<i64> {
        let fits = self.kind() == LLVMValueKind::LLVMConstantIntValueKind && self.ty().scalar_width()? <= 64;
        fits.then(|| unsafe { LLVMConstIntGetSExtValue(self.0) })
    }

    /// The bits of a constant integer or float of any width, in 64-bit words from the lowest.
    pub fn as_words(self) -> Option<Vec<u64>> {
        if !matches!(self.kind(), LLVMValueKind::LLVMConstantIntValueKind | LLVMValueKind::LLVMConstantFPValueKind) {
            return None;
        }
        let width = self.ty().scalar_width()?;
        unsafe {
            let context = LLVMGetTypeContext(self.ty().0);
            let whole = LLVMIntTypeInContext(context, width);
            let bits = LLVMConstBitCast(self.0, whole);
            // A builder folds operations on constants, and so needs no block to insert into.
            let builder = LLVMCreateBuilderInContext(context);
            let word = |index: u32| {
                let shifted = LLVMBuildLShr(builder, bits, LLVMConstInt(whole, u64::from(index) * 64, 0), c"".as_ptr());
                LLVMConstIntGetZExtValue(LLVMConstTruncOrBitCast(shifted, LLVMIntTypeInContext(context, width.min(64))))
            };
            let words = (0..width.div_ceil(64)).map(word).collect();
            LLVMDisposeBuilder(builder);
            Some(words)
        }
    }

    /// A member of a constant struct, array or vector.
    pub fn element(self, index: u32) -> Option<Self> {
        val(unsafe { LLVMGetAggregateElement(self.0, index) })
    }

    /// The position of an instruction, a function or a global variable.
    pub fn pos(self, sources: &mut Sources) -> Pos {
        let line = unsafe { LLVMGetDebugLocLine(self.0) };
        if line == 0 {
            return Pos::default();
        }
        let mut length = 0;
        let start = unsafe { LLVMGetDebugLocFilename(self.0, &mut length) };
        sources.pos(&text(start, length as usize), line)
    }
}

/// Functions and global variables.
impl<'m> Val<'m> {
    pub fn is_defined(self) -> bool {
        unsafe { LLVMIsDeclaration(self.0) == 0 }
    }

    pub fn is_kernel(self) -> bool {
        self.is_defined() && unsafe { LLVMGetFunctionCallConv(self.0) } == LLVMCallConv::LLVMSPIRKERNELCallConv as u32
    }

    pub fn params(self) -> impl Iterator<Item = Self> {
        chain(unsafe { LLVMGetFirstParam(self.0) }, LLVMGetNextParam)
    }

    /// The type of a struct that a function takes by value.
    pub fn by_value_type(self, param: u32) -> Option<Type<'m>> {
        let attribute = unsafe { LLVMGetEnumAttributeAtIndex(self.0, param + 1, attribute_kind("byval")) };
        (!attribute.is_null()).then(|| Type(unsafe { LLVMGetTypeAttributeValue(attribute) }, PhantomData))
    }

    pub fn blocks(self) -> impl Iterator<Item = Self> {
        let some = |block: LLVMBasicBlockRef| (!block.is_null()).then_some(block);
        std::iter::successors(some(unsafe { LLVMGetFirstBasicBlock(self.0) }), move |&block| {
            some(unsafe { LLVMGetNextBasicBlock(block) })
        })
        .filter_map(|block| val(unsafe { LLVMBasicBlockAsValue(block) }))
    }

    pub fn all_instructions(self) -> impl Iterator<Item = Self> {
        self.blocks().flat_map(Val::instructions)
    }

    pub fn touches_no_memory(self) -> bool {
        let effects =
            unsafe { LLVMGetEnumAttributeAtIndex(self.0, LLVMAttributeFunctionIndex, attribute_kind("memory")) };
        !effects.is_null() && unsafe { LLVMGetEnumAttributeValue(effects) } == 0
    }

    pub fn initializer(self) -> Option<Self> {
        self.is_global_variable().then(|| val(unsafe { LLVMGetInitializer(self.0) }))?
    }

    /// The type that a global variable, an `alloca` or the base of a `getelementptr` points to.
    pub fn pointee_type(self) -> Type<'m> {
        let raw = match self.opcode() {
            Some(Opcode::LLVMAlloca) => unsafe { LLVMGetAllocatedType(self.0) },
            Some(Opcode::LLVMGetElementPtr) => unsafe { LLVMGetGEPSourceElementType(self.0) },
            _ => unsafe { LLVMGlobalGetValueType(self.0) },
        };
        Type(raw, PhantomData)
    }

    /// The bytes of a global variable that holds a string literal.
    pub fn as_bytes(self) -> Option<Vec<u8>> {
        let array = self.initializer().filter(|array| array.ty().kind() == TypeKind::LLVMArrayTypeKind)?;
        let bytes =
            (0..array.ty().count() as u32).map_while(|at| array.element(at)?.as_integer().filter(|&byte| byte != 0));
        Some(bytes.map(|byte| byte as u8).collect())
    }

    pub fn as_string(self) -> Option<String> {
        Some(String::from_utf8_lossy(&self.as_bytes()?).into_owned())
    }
}

/// Blocks and instructions.
impl<'m> Val<'m> {
    pub fn instructions(self) -> impl Iterator<Item = Self> {
        chain(unsafe { LLVMGetFirstInstruction(LLVMValueAsBasicBlock(self.0)) }, LLVMGetNextInstruction)
    }

    pub fn terminator(self) -> Self {
        Val(unsafe { LLVMGetBasicBlockTerminator(LLVMValueAsBasicBlock(self.0)) }, PhantomData)
    }

    /// The blocks that a terminator can go to.
    pub fn successors(self) -> Vec<Self> {
        let successor = |index| val(unsafe { LLVMBasicBlockAsValue(LLVMGetSuccessor(self.0, index)) });
        (0..unsafe { LLVMGetNumSuccessors(self.0) }).filter_map(successor).collect()
    }

    /// The blocks of a phi, each with its value.
    pub fn incoming(self) -> Vec<(Self, Self)> {
        let block = |index| val(unsafe { LLVMBasicBlockAsValue(LLVMGetIncomingBlock(self.0, index)) });
        (0..unsafe { LLVMCountIncoming(self.0) }).filter_map(block).zip(self.operands()).collect()
    }

    pub fn callee(self) -> Option<Self> {
        (self.opcode() == Some(Opcode::LLVMCall)).then(|| Val(unsafe { LLVMGetCalledValue(self.0) }, PhantomData))
    }

    /// Whether this is a call of a function whose name starts so.
    pub fn calls(self, prefix: &str) -> bool {
        self.callee().is_some_and(|callee| callee.name().starts_with(prefix))
    }

    pub fn arguments(self) -> Vec<Self> {
        self.operands().take(unsafe { LLVMGetNumArgOperands(self.0) } as usize).collect()
    }

    pub fn int_predicate(self) -> LLVMIntPredicate {
        unsafe { LLVMGetICmpPredicate(self.0) }
    }

    pub fn real_predicate(self) -> LLVMRealPredicate {
        unsafe { LLVMGetFCmpPredicate(self.0) }
    }

    pub fn alignment(self) -> u32 {
        unsafe { LLVMGetAlignment(self.0) }
    }

    /// The alignment that a call promises for a pointer argument.
    pub fn argument_alignment(self, index: u32) -> u32 {
        let attribute = unsafe { LLVMGetCallSiteEnumAttribute(self.0, index + 1, attribute_kind("align")) };
        if attribute.is_null() { 1 } else { unsafe { LLVMGetEnumAttributeValue(attribute) as u32 } }
    }

    pub fn is_volatile(self) -> bool {
        unsafe { LLVMGetVolatile(self.0) != 0 }
    }

    /// The path of an `extractvalue` or `insertvalue`.
    pub fn indices(self) -> &'m [u32] {
        unsafe { std::slice::from_raw_parts(LLVMGetIndices(self.0), LLVMGetNumIndices(self.0) as usize) }
    }

    /// The source lane for each lane of a `shufflevector`.
    pub fn shuffle_mask(self) -> Vec<Option<usize>> {
        let lane = |index| usize::try_from(unsafe { LLVMGetMaskValue(self.0, index) }).ok();
        (0..unsafe { LLVMGetNumMaskElements(self.0) }).map(lane).collect()
    }

    /// Whether a float operation may be reassociated.
    pub fn allows_reassociation(self) -> bool {
        unsafe { LLVMCanValueUseFastMathFlags(self.0) != 0 && LLVMGetFastMathFlags(self.0) & 1 != 0 }
    }
}
