//! Matches a script with a program's kernels, and refuses what a driver would refuse.

use crate::{Array, Call, Element, Script, Value};
use sluice_ir::*;

/// A script that suits its program.
pub struct Work {
    pub buffers: Vec<Buffer>,
    pub stages: Vec<Vec<Step>>,
}

pub struct Buffer {
    /// After the first parameter that it is passed to. No two have the same.
    pub name: String,
    pub array: Array,
    /// Whether a kernel has a store to it.
    pub is_written: bool,
}

pub struct Step {
    pub kernel: usize,
    range: NdRange,
    slots: Vec<Slot>,
}

#[derive(Clone)]
enum Slot {
    Plain(Argument),
    Buffer(usize),
}

impl Script {
    pub fn bind(&self, program: &Program) -> Result<Work, String> {
        let mut binder = Binder { program, buffers: Vec::new(), passed: Vec::new() };
        let stage = |calls: &Vec<Call>| calls.iter().map(|call| binder.step(call)).collect();
        Ok(Work { stages: self.stages.iter().map(stage).collect::<Result<_, _>>()?, buffers: binder.buffers })
    }
}

impl Work {
    /// `addresses` are those of the buffers.
    pub fn launch(&self, step: &Step, addresses: &[u64]) -> Launch {
        let argument = |slot: &Slot| match *slot {
            Slot::Plain(ref argument) => argument.clone(),
            Slot::Buffer(at) => {
                Argument::Buffer { address: addresses[at], bytes: self.buffers[at].array.bytes.len() as u64 }
            }
        };
        Launch { arguments: step.slots.iter().map(argument).collect(), range: step.range }
    }

    /// The first value that differs between two engines' results, each given with the engine's name.
    pub fn difference(&self, [name, other_name]: [&str; 2], other: &Self) -> Option<String> {
        self.buffers.iter().zip(&other.buffers).find_map(|(buffer, other)| {
            let mut places = buffer.array.differences(&other.array);
            let at = places.next()?;
            let (ours, theirs, place) = (buffer.array.show(at), other.array.show(at), buffer.array.subscripts(at));
            let more = places.count();
            Some(format!(
                "{}{place} is {ours} on {name} and {theirs} on {other_name}; {more} later values of it differ too",
                buffer.name
            ))
        })
    }
}

struct Binder<'a> {
    program: &'a Program,
    buffers: Vec<Buffer>,
    /// Each parameter that has been given a buffer.
    passed: Vec<(&'a str, usize)>,
}

impl<'a> Binder<'a> {
    fn step(&mut self, call: &Call) -> Result<Step, String> {
        let launchable =
            || self.program.kernels.iter().enumerate().filter(|(_, kernel)| kernel.signature.compute_id.is_none());
        let (index, kernel) =
            launchable().find(|(_, kernel)| kernel.signature.name == call.kernel).ok_or_else(|| {
                let known: Vec<_> =
                    launchable().map(|(_, kernel)| format!("\n  {}", prototype(&kernel.signature))).collect();
                format!("there is no kernel `{}` to launch; these can be:{}", call.kernel, known.concat())
            })?;
        let (params, name) = (kernel.signature.host_params(), &call.kernel);
        if call.values.len() != params.len() {
            return Err(format!(
                "`{}` takes {} arguments, not {}",
                prototype(&kernel.signature),
                params.len(),
                call.values.len()
            ));
        }
        let mut slots = Vec::new();
        for (param, value) in params.iter().zip(&call.values) {
            let slot =
                self.slot(param, value, &slots).map_err(|reason| format!("`{}` of `{name}` {reason}", param.name))?;
            self.passed.extend(if let Slot::Buffer(at) = slot { Some((&*param.name, at)) } else { None });
            slots.push(slot);
        }
        for store in kernel.insts.values().filter(|inst| inst.is_store()).filter_map(Inst::access) {
            if let Space::Global { param, .. } = kernel.memories[store.memory].space
                && let Some(&Slot::Buffer(at)) = slots.get(param as usize)
            {
                self.buffers[at].is_written = true;
            }
        }
        let range =
            range(call, &kernel.signature).map_err(|reason| format!("`{name}` cannot be launched: {reason}"))?;
        Ok(Step { kernel: index, range, slots })
    }

    fn slot(&mut self, param: &Param, value: &Value, earlier: &[Slot]) -> Result<Slot, String> {
        let Param { name, type_name, .. } = param;
        let scalar = |data: Vec<u8>, bytes: u32| match data.len() == bytes as usize {
            true => Ok(Slot::Plain(Argument::Value(data))),
            false => Err(format!("has type `{type_name}`, of {bytes} bytes, and is given {}", data.len())),
        };
        match (param.kind, value) {
            (ParamKind::Value { bytes }, Value::Scalar(data)) => scalar(data.clone(), bytes),
            (ParamKind::Value { bytes }, Value::Untyped(list)) => {
                let element = Element::of_type(type_name).ok_or(format!("needs a type, as in `i32={list}`"))?;
                scalar(element.parse(list).map_err(|reason| format!("is refused: {reason}"))?, bytes)
            }
            (ParamKind::Value { .. }, _) => Err(format!("needs a value of type `{type_name}`")),
            (ParamKind::Local { bytes: built }, &Value::Local(bytes)) if bytes <= built => {
                Ok(Slot::Plain(Argument::Local { bytes }))
            }
            (ParamKind::Local { bytes }, _) => Err(format!("needs `local=BYTES`, with at most {bytes}")),
            (ParamKind::Global | ParamKind::Constant, Value::Buffer(array)) => {
                let names = std::iter::once(name.clone()).chain((2..).map(|count| format!("{name}.{count}")));
                let name = names
                    .take(self.buffers.len() + 1)
                    .find(|name| self.buffers.iter().all(|other| other.name != *name));
                self.buffers.push(Buffer {
                    name: name.expect("one name is free"),
                    array: array.clone(),
                    is_written: false,
                });
                Ok(Slot::Buffer(self.buffers.len() - 1))
            }
            (ParamKind::Global | ParamKind::Constant, &Value::Same(at)) => {
                let buffer = earlier.get(at).filter(|slot| matches!(slot, Slot::Buffer(_)));
                buffer.cloned().ok_or(format!("is given `same={at}`, but that is no earlier buffer"))
            }
            (ParamKind::Global | ParamKind::Constant, Value::Named(wanted)) => {
                let found = self.passed.iter().rfind(|(name, _)| name == wanted);
                found
                    .map(|&(_, at)| Slot::Buffer(at))
                    .ok_or(format!("is given `@{wanted}`, but no earlier buffer has that name"))
            }
            _ => Err("needs a buffer, such as `data.npy` or `f32[1024]=zero`".into()),
        }
    }
}

fn prototype(signature: &Signature) -> String {
    let params: Vec<_> =
        signature.host_params().iter().map(|param| format!("{} {}", param.type_name, param.name)).collect();
    format!("{}({})", signature.name, params.join(", "))
}

fn range(call: &Call, signature: &Signature) -> Result<NdRange, String> {
    let local = signature.required_group_size.filter(|_| !call.has_group).unwrap_or(call.range.local);
    let range @ NdRange { global, offset, .. } = NdRange { local, ..call.range };
    let items = |sizes: [u32; 3]| sizes.into_iter().try_fold(1u32, u32::checked_mul);
    let limit = signature.group_limit().unwrap_or(MAX_GROUP_SIZE);
    match signature.required_group_size {
        Some(required) if required != local => Err(format!("it requires groups of {required:?}")),
        _ if items(global).is_none_or(|items| items == 0)
            || (0..3).any(|axis| global[axis].checked_add(offset[axis]).is_none()) =>
        {
            Err(format!("`global` must give from 1 to {} work-items, with ids below that", u32::MAX))
        }
        _ if !signature.is_ndrange && global != [1; 3] => {
            Err("it is a single work-item kernel, so leave out `global`".into())
        }
        _ if (0..3).any(|axis| !global[axis].is_multiple_of(local[axis])) => {
            Err(format!("`global` is {global:?}, which is not made of whole groups of {local:?}"))
        }
        _ if items(local).is_none_or(|items| items > limit) => {
            Err(format!("its groups have at most {limit} work-items"))
        }
        _ => Ok(range),
    }
}
