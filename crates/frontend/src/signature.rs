//! A kernel's parameters and attributes.

use crate::Log;
use crate::annotation::{self, ParamAttributes};
use crate::builtins::is_ndrange;
use crate::channels::End;
use crate::dialect::attributes::{Subject, checked};
use crate::llvm::{Module, TypeKind, Val};
use crate::memory::{CONSTANT, GLOBAL, LOCAL};
use crate::translator::{Result, Translator};
use sluice_ir::*;

/// What the vendor builds for a `__local` pointer parameter with no `local_mem_size`.
const DEFAULT_LOCAL_BYTES: u32 = 16 * 1024;
/// Each byte of a parameter is a register.
const MAX_PARAM_BYTES: u64 = 64 * 1024;
const HINT: &str = "work_group_size_hint";

/// The signature without its parameters, which [`Translator::bind_params`] adds.
pub fn read(module: &Module, function: Val, log: &mut Log) -> Result<Signature> {
    let (name, pos) = (function.name(), function.pos(&mut log.sources));
    let numbers = |kind| -> Vec<i64> {
        function.metadata(kind).into_iter().flat_map(Val::nodes).filter_map(|size| size?.as_integer()).collect()
    };
    let sizes: Vec<u32> = numbers("reqd_work_group_size").into_iter().map(|size| size as u32).collect();
    let items = sizes.iter().fold(1u64, |items, &size| items.saturating_mul(size.into()));
    if items > MAX_GROUP_SIZE.into() {
        let message = format!("`{name}` requires groups of {items} work-items, above the limit of {MAX_GROUP_SIZE}");
        return Err(Diagnostic::error("limit", pos, message, "use smaller groups"));
    }
    let mut attributes = checked(annotation::of_global(module, function, &mut log.sources), Subject::Kernel, log)?;
    let hint = Attribute { name: HINT.into(), numbers: numbers(HINT), texts: Vec::new(), memories: Vec::new(), pos };
    attributes.0.extend(Some(hint).filter(|hint| !hint.numbers.is_empty()));
    let mut signature =
        Signature { name, pos, attributes, required_group_size: sizes.try_into().ok(), ..Default::default() };
    signature.is_ndrange = is_ndrange(function, &signature);
    if let Some(task) = signature.attributes.get("task").filter(|_| signature.is_ndrange) {
        let message = format!("`task` has no effect, because `{}` has several work-items", signature.name);
        log.report(Diagnostic::warning("no-effect", task.pos, message, "remove it, or loop in place of using ids"));
    }
    Ok(signature)
}

impl<'a> Translator<'a> {
    pub fn bind_params(&mut self, annotated: &ParamAttributes) -> Result<()> {
        let function = self.function;
        for (value, index) in function.params().zip(0..) {
            let text = |kind: &str| {
                let nodes = function.metadata(kind).map(Val::nodes).unwrap_or_default();
                nodes[index as usize].and_then(Val::as_metadata_string).unwrap_or_default()
            };
            let mut param = Param {
                name: text("kernel_arg_name"),
                // A host passes a pipe's handle, which the kernel never reads.
                kind: ParamKind::Value { bytes: 8 },
                type_name: text("kernel_arg_type"),
                qualifiers: text("kernel_arg_type_qual"),
            };
            let attributes = annotated.get(&(function.name(), index)).cloned().unwrap_or_default();
            if let Some(end) = End::of_pipe(&param.name, attributes.clone(), self.log)? {
                self.pipes.insert(value, end);
                self.values.insert(value, vec![self.ir.constant(0u8, OFFSET_BITS); 2]);
                (param.type_name, param.qualifiers) = (param.type_name.replace('*', ""), "pipe".into());
            } else if param.type_name == "sampler_t" {
                // With no images to use it on, a sampler is only a handle too.
                self.values.insert(value, Vec::new());
            } else {
                param.kind = self.bind_param(value, index, &param, attributes)?;
            }
            self.ir.kernel_mut().signature.params.push(param);
        }
        Ok(())
    }

    fn bind_param(&mut self, value: Val<'a>, index: u32, param: &Param, attributes: Attributes) -> Result<ParamKind> {
        let (pos, by_value) = (self.ir.kernel().signature.pos, self.function.by_value_type(index));
        let ty = by_value.unwrap_or(value.ty());
        let is_local_accessor = param.type_name.starts_with(crate::cxx::LOCAL_TYPE);
        let space = ty.is_pointer().then(|| if is_local_accessor { LOCAL } else { ty.address_space() });
        let subject = match space {
            // C++ has no address spaces.
            Some(0 | GLOBAL | CONSTANT) => Subject::Buffer,
            Some(LOCAL) => Subject::LocalPointer,
            None if ty.kind() != TypeKind::LLVMTargetExtTypeKind => Subject::Parameter,
            _ => {
                let message = format!("the type `{}` of parameter `{}` is not supported", param.type_name, param.name);
                return Err(Diagnostic::error("unsupported", pos, message, "pass a `__global` buffer instead"));
            }
        };
        if self.module.size_of(ty) > MAX_PARAM_BYTES {
            let message = format!("the parameter `{}` is above the limit of {MAX_PARAM_BYTES} bytes", param.name);
            return Err(Diagnostic::error("limit", pos, message, "pass it in a `__global` buffer"));
        }
        let attributes = checked(attributes, subject, self.log)?;
        let local_bytes = attributes.number("local_mem_size").map_or(DEFAULT_LOCAL_BYTES, |bytes| bytes as u32);
        let memory =
            |space, bytes| Memory { name: param.name.clone(), pos, space, bytes, strides: Vec::new(), attributes };
        let (kind, leaves) = match space {
            Some(LOCAL) => {
                (ParamKind::Local { bytes: local_bytes }, self.add_object(value, memory(Space::Local, local_bytes)))
            }
            Some(space) => {
                let restrict = param.qualifiers.contains("restrict") || space == CONSTANT;
                let kind = if space == CONSTANT { ParamKind::Constant } else { ParamKind::Global };
                (kind, self.add_object(value, memory(Space::Global { param: index, restrict }, 0)))
            }
            None => {
                let bytes = self.module.size_of(ty) as u32;
                let bits = self.ir.input(Input::Param(index), bytes.max(1) * 8);
                self.ir.name(bits.value, &param.name.as_str().into());
                let leaves = match by_value {
                    Some(_) => self.spill(value, memory(Space::Private, bytes), bits),
                    None => self.layout(ty).iter().map(|&(at, width)| bits.slice(at * 8, width)).collect(),
                };
                (ParamKind::Value { bytes }, leaves)
            }
        };
        self.values.insert(value, leaves);
        Ok(kind)
    }

    /// Puts a struct that is passed by value in a memory, and gives the pointer to it.
    fn spill(&mut self, value: Val<'a>, memory: Memory, bits: Expr<'a>) -> Vec<Expr<'a>> {
        let bytes = memory.bytes;
        let (pointer, unit) = (self.add_object(value, memory), 1 << bytes.trailing_zeros().min(2));
        for at in (0..bytes).step_by(unit as usize) {
            let access = Access { memory: self.objects[&value], align: unit, ordered: false };
            self.ir.store(access, self.predicate, pointer[0].plus(at.into()), bits.slice(at * 8, unit * 8));
        }
        pointer
    }
}
