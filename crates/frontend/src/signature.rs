//! A kernel's parameters and attributes.

use crate::annotation;
use crate::llvm::{Module, TypeKind, Val};
use crate::memory::{CONSTANT, GLOBAL, LOCAL};
use crate::translator::{Result, Translator};
use sluice_ir::*;

/// What the vendor builds for a `__local` pointer parameter with no `local_mem_size`.
const DEFAULT_LOCAL_BYTES: u32 = 16 * 1024;

pub fn read(module: &Module, function: Val, sources: &mut Sources) -> Result<Signature> {
    let pos = function.pos(sources);
    let nodes = |kind: &str| function.metadata(kind).map(Val::nodes).unwrap_or_default();
    let text = |kind: &str, index: usize| nodes(kind)[index].and_then(Val::as_metadata_string).unwrap_or_default();
    let mut params = Vec::new();
    for (index, param) in function.params().enumerate() {
        let (name, type_name) = (text("kernel_arg_name", index), text("kernel_arg_type", index));
        let ty = function.by_value_type(index as u32).unwrap_or(param.ty());
        let kind = match ty.is_pointer().then(|| ty.address_space()) {
            Some(GLOBAL) => ParamKind::Global,
            Some(CONSTANT) => ParamKind::Constant,
            Some(LOCAL) => ParamKind::Local { bytes: DEFAULT_LOCAL_BYTES },
            None if ty.kind() != TypeKind::LLVMTargetExtTypeKind => {
                ParamKind::Value { bytes: module.size_of(ty) as u32 }
            }
            _ => {
                let message = format!("the type `{type_name}` of parameter `{name}` is not supported");
                return Err(Diagnostic::error("unsupported", pos, message, "pass a `__global` buffer instead"));
            }
        };
        params.push(Param { name, kind, type_name, qualifiers: text("kernel_arg_type_qual", index) });
    }
    let sizes: Vec<u32> =
        nodes("reqd_work_group_size").iter().filter_map(|size| Some((*size)?.as_integer()? as u32)).collect();
    Ok(Signature {
        name: function.name(),
        pos,
        params,
        attributes: annotation::of_global(module, function, sources),
        is_ndrange: false,
        compute_id: None,
        required_group_size: sizes.try_into().ok(),
    })
}

impl<'a> Translator<'a> {
    pub fn bind_params(&mut self) -> Result<()> {
        let Signature { params, pos, .. } = self.ir.kernel().signature.clone();
        for ((value, param), index) in self.function.params().zip(params).zip(0..) {
            let memory = |space, bytes| Memory {
                name: param.name.clone(),
                pos,
                space,
                bytes,
                strides: Vec::new(),
                attributes: Attributes::default(),
            };
            let leaves = match param.kind {
                ParamKind::Global | ParamKind::Constant => {
                    let restrict = param.qualifiers.contains("restrict") || param.kind == ParamKind::Constant;
                    self.add_object(value, memory(Space::Global { param: index, restrict }, 0))
                }
                ParamKind::Local { bytes } => self.add_object(value, memory(Space::Local, bytes)),
                ParamKind::Value { bytes } => {
                    let ty = self.function.by_value_type(index);
                    let bits = self.ir.input(Input::Param(index), bytes.max(1) * 8);
                    self.ir.name(bits.value, &param.name.as_str().into());
                    match ty {
                        Some(_) => {
                            let pointer = self.add_object(value, memory(Space::Private, bytes));
                            let unit = 1 << bytes.trailing_zeros().min(2);
                            for at in (0..bytes).step_by(unit as usize) {
                                let access = Access { memory: self.objects[&value], align: unit, ordered: false };
                                self.ir.store(
                                    access,
                                    self.predicate,
                                    pointer[0].plus(at.into()),
                                    bits.slice(at * 8, unit * 8),
                                );
                            }
                            pointer
                        }
                        None => self.layout(value.ty()).iter().map(|&(at, width)| bits.slice(at * 8, width)).collect(),
                    }
                }
            };
            self.values.insert(value, leaves);
        }
        Ok(())
    }
}
