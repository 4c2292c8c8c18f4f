//! The few changes that are made to a module by hand.

use super::{Module, Type, Val, attribute_kind};
use inkwell::llvm_sys::{LLVMAttributeFunctionIndex, LLVMLinkage, core::*};
use std::ffi::CStr;

impl Val<'_> {
    /// Adds or removes an attribute of a function or a call.
    pub fn set_attribute(self, name: &str, present: bool) {
        let (kind, index) = (attribute_kind(name), LLVMAttributeFunctionIndex);
        unsafe {
            let attribute = LLVMCreateEnumAttribute(LLVMGetTypeContext(self.ty().0), kind, 0);
            match (self.is_function(), present) {
                (true, true) => LLVMAddAttributeAtIndex(self.0, index, attribute),
                (true, false) => LLVMRemoveEnumAttributeAtIndex(self.0, index, kind),
                (false, true) => LLVMAddCallSiteAttribute(self.0, index, attribute),
                (false, false) => LLVMRemoveCallSiteEnumAttribute(self.0, index, kind),
            }
        }
    }

    pub fn make_internal(self) {
        unsafe { LLVMSetLinkage(self.0, LLVMLinkage::LLVMInternalLinkage) }
    }

    /// Puts a call before this instruction, of a function that takes one argument and gives nothing.
    pub fn precede_with_call(self, module: &Module, name: &CStr, argument: Val) {
        unsafe {
            let context = LLVMGetModuleContext(module.0);
            let ty = LLVMFunctionType(LLVMVoidTypeInContext(context), [argument.ty().0].as_mut_ptr(), 1, 0);
            let known = Some(LLVMGetNamedFunction(module.0, name.as_ptr())).filter(|function| !function.is_null());
            let function = known.unwrap_or_else(|| LLVMAddFunction(module.0, name.as_ptr(), ty));
            let builder = LLVMCreateBuilderInContext(context);
            LLVMPositionBuilderBefore(builder, self.0);
            LLVMBuildCall2(builder, ty, function, [argument.0].as_mut_ptr(), 1, c"".as_ptr());
            LLVMDisposeBuilder(builder);
        }
    }

    /// Removes an instruction that has no uses. Its handle must not be used again.
    pub fn erase(self) {
        unsafe { LLVMInstructionEraseFromParent(self.0) }
    }

    /// Replaces a call whose last argument points to a `ty` with one that takes that value or, for an output, gives it
    /// in a struct before the old result. The old handle must not be used again.
    pub fn pass_last_by_value(self, ty: Type, is_output: bool) {
        let mut args: Vec<_> = self.arguments().iter().map(|argument| argument.0).collect();
        let (pointer, unnamed) = (args.pop().expect("the call has arguments"), c"".as_ptr());
        unsafe {
            let (context, mut result) = (LLVMGetTypeContext(ty.0), self.ty().0);
            let builder = LLVMCreateBuilderInContext(context);
            LLVMPositionBuilderBefore(builder, self.0);
            if is_output {
                result = LLVMStructTypeInContext(context, [ty.0, result].as_mut_ptr(), 2, 0);
            } else {
                args.push(LLVMBuildLoad2(builder, ty.0, pointer, unnamed));
            }
            let (mut types, count): (Vec<_>, _) =
                (args.iter().map(|&arg| LLVMTypeOf(arg)).collect(), args.len() as u32);
            let function = LLVMFunctionType(result, types.as_mut_ptr(), count, 0);
            let mut call =
                LLVMBuildCall2(builder, function, LLVMGetCalledValue(self.0), args.as_mut_ptr(), count, unnamed);
            LLVMSetInstructionCallConv(call, LLVMGetInstructionCallConv(self.0));
            if is_output {
                LLVMBuildStore(builder, LLVMBuildExtractValue(builder, call, 0, unnamed), pointer);
                call = LLVMBuildExtractValue(builder, call, 1, unnamed);
            }
            LLVMReplaceAllUsesWith(self.0, call);
            LLVMDisposeBuilder(builder);
        }
        self.erase();
    }

    pub fn set_operand_to_zero(self, index: u32) {
        unsafe { LLVMSetOperand(self.0, index, LLVMConstNull(self.operand(index).ty().0)) }
    }
}
