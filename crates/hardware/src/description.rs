//! All that a driver must know of a design. An exported `.aocx` stores it, so fields may be added but never changed.

use serde::{Deserialize, Serialize};
use sluice_ir::printf::{Field, Print};
use sluice_ir::*;
use sluice_netlist::interface::{Interface, KernelRegisters};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Description {
    pub name: String,
    /// What the bitstream's `IDENTITY` reads.
    pub identity: u64,
    pub burst_bytes: u32,
    /// What each profile counter counts, in a bitstream that has them.
    pub counters: Vec<String>,
    pub(crate) kernels: Vec<KernelEntry>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct KernelEntry {
    pub name: String,
    pub control: u32,
    pub registers: Vec<Register>,
    pub params: Vec<ParamEntry>,
    /// The name, numbers and texts of each.
    attributes: Vec<(String, Vec<i64>, Vec<String>)>,
    is_ndrange: bool,
    required_group_size: Option<[u32; 3]>,
    compute_id: Option<[u32; 3]>,
    /// The format and fields of each call of `printf`.
    prints: Vec<(Vec<u8>, Vec<FieldEntry>)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Register {
    #[serde(with = "StoredInput")]
    pub input: Input,
    pub address: u32,
    pub words: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ParamEntry {
    name: String,
    #[serde(with = "StoredKind")]
    kind: ParamKind,
    type_name: String,
    qualifiers: String,
    pub is_read: bool,
    pub is_written: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum FieldEntry {
    Numbers { lanes: u32, width: u32 },
    Pointer(Vec<(u64, Vec<u8>)>),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Input")]
enum StoredInput {
    Param(u32),
    GlobalSize(u8),
    LocalSize(u8),
    GroupCount(u8),
    GlobalOffset(u8),
    Dimensions,
    TotalItems,
    TotalGroups,
    ItemsPerGroup,
    Distinct,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ParamKind")]
enum StoredKind {
    Value { bytes: u32 },
    Global,
    Constant,
    Local { bytes: u32 },
}

impl Description {
    /// It has no counters yet.
    pub fn new(name: &str, identity: u64, burst_bytes: u32, program: &Program, interface: &Interface) -> Self {
        let kernels = program.kernels.iter().zip(&interface.kernels).map(|(kernel, map)| KernelEntry::new(kernel, map));
        Self { name: name.into(), identity, burst_bytes, counters: Vec::new(), kernels: kernels.collect() }
    }

    pub fn to_json(&self) -> serde_json::Value {
        serde_json::to_value(self).expect("it is plain data")
    }

    pub fn from_json(json: &serde_json::Value) -> crate::Result<Self> {
        Self::deserialize(json).map_err(|error| format!("the .aocx cannot be used: {error}\n  fix: export it again"))
    }

    /// Kernels that do nothing but touch the buffers that the real ones do, which is all that a launch depends on.
    pub fn program(&self) -> Program {
        Program { kernels: self.kernels.iter().map(KernelEntry::outline).collect(), ..Program::default() }
    }
}

impl KernelEntry {
    fn new(kernel: &Kernel, map: &KernelRegisters) -> Self {
        let (signature, accesses) = (&kernel.signature, kernel.accesses());
        let param = |(Param { name, kind, type_name, qualifiers }, index): (Param, u32)| {
            let is_its = |memory: &Memory| matches!(memory.space, Space::Global { param, .. } if param == index);
            let its = || kernel.memories.iter().filter(|(_, memory)| is_its(memory)).flat_map(|(id, _)| &accesses[id]);
            let [is_read, is_written] =
                [false, true].map(|stores| its().any(|&access| kernel[access].is_store() == stores));
            ParamEntry { name, kind, type_name, qualifiers, is_read, is_written }
        };
        let field = |field: &Field| match field {
            &Field::Numbers { lanes, width } => FieldEntry::Numbers { lanes, width },
            Field::Pointer(texts) => FieldEntry::Pointer(texts.iter().map(|(at, text)| (*at, text.to_vec())).collect()),
        };
        let attributes = signature.attributes.0.iter().cloned();
        let registers = map.inputs.iter();
        Self {
            name: signature.name.clone(),
            control: map.control,
            registers: registers.map(|it| Register { input: it.input, address: it.address, words: it.words }).collect(),
            params: signature.params.iter().cloned().zip(0..).map(param).collect(),
            attributes: attributes.map(|attribute| (attribute.name, attribute.numbers, attribute.texts)).collect(),
            is_ndrange: signature.is_ndrange,
            required_group_size: signature.required_group_size,
            compute_id: signature.compute_id,
            prints: signature
                .prints
                .iter()
                .map(|print| (print.format.clone(), print.fields.iter().map(field).collect()))
                .collect(),
        }
    }

    fn signature(self) -> Signature {
        let pos = Pos::default();
        let param = |ParamEntry { name, kind, type_name, qualifiers, .. }| Param { name, kind, type_name, qualifiers };
        let attribute = |(name, numbers, texts)| Attribute { name, numbers, texts, memories: Vec::new(), pos };
        let field = |field| match field {
            FieldEntry::Numbers { lanes, width } => Field::Numbers { lanes, width },
            FieldEntry::Pointer(texts) => {
                Field::Pointer(texts.into_iter().map(|(at, text)| (at, text.into())).collect())
            }
        };
        let print = |(format, fields): (_, Vec<_>)| Print { format, fields: fields.into_iter().map(field).collect() };
        Signature {
            name: self.name,
            pos,
            params: self.params.into_iter().map(param).collect(),
            attributes: Attributes(self.attributes.into_iter().map(attribute).collect()),
            is_ndrange: self.is_ndrange,
            required_group_size: self.required_group_size,
            compute_id: self.compute_id,
            prints: self.prints.into_iter().map(print).collect(),
            ..Signature::default()
        }
    }

    fn outline(&self) -> Kernel {
        let ir = Builder::new(self.clone().signature());
        for (entry, param) in self.params.iter().zip(0..).filter(|(entry, _)| entry.is_read || entry.is_written) {
            let memory = ir.kernel_mut().memories.push(Memory {
                name: entry.name.clone(),
                pos: Pos::default(),
                space: Space::Global { param, restrict: false },
                bytes: 0,
                strides: Vec::new(),
                attributes: Attributes::default(),
            });
            let (access, start) = (Access { memory, align: 1, ordered: false }, ir.constant(0u8, OFFSET_BITS));
            let byte = ir.load(access, ir.flag(true), start, 8);
            ir.store(access, ir.flag(entry.is_written), start, byte);
        }
        ir.finish()
    }
}
