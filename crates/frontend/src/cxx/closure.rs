//! Gives each kernel a function whose parameters are the members of its closure.
//!
//! A parameter's type name tells the host's library where its value comes from:
//!
//! | Type name | Value |
//! |---|---|
//! | `kernel KEY` | None; `KEY` is the mangled type by which the host knows the kernel |
//! | `value AT BYTES` | Those bytes of the closure |
//! | `base AT`, `offset AT` | The allocation that the pointer there is into, and how far |
//! | `local AT` | As many bytes of local memory as the number there |
//! | `state ID BYTES HEX` | The buffer of a `device_global`, and its first bytes before any copy |
//! | `first ID`, `words ID BYTES` | Zero, unless the launch only copies words of a `device_global` on the chip |

use super::entry::Entry;
use super::state::HOST_COPY;
use super::{interface, marker};
use crate::lasting::IN_BUFFER;
use crate::llvm::{Module, Type, TypeKind, Val, quoted};
use sluice_ir::Attributes;

/// Starts the type name of a parameter that is local memory.
pub const LOCAL_TYPE: &str = "local ";

#[derive(Clone, Default)]
pub struct Member {
    pub name: String,
    pub at: u64,
    pub kind: Kind,
    /// The number of the capture or field that it is part of, and where that starts.
    pub field: (usize, u64),
    pub wishes: Wishes,
}

/// What the properties of an `annotated_arg` or an `annotated_ptr` ask.
#[derive(Clone, Copy, Default)]
pub struct Wishes {
    pub is_conduit: Option<bool>,
    pub is_stable: bool,
    is_restrict: bool,
}

#[derive(Clone, Default)]
pub enum Kind {
    Value {
        ty: String,
        bytes: u64,
    },
    #[default]
    Pointer,
    /// A pointer that is aligned as a buffer is.
    Buffer,
    Local,
    /// A `device_global` in global memory: its symbol, and the parameter's type name.
    InBuffer(String, String),
    /// One on the chip that the host copies, in words of `unit` bytes.
    Copied {
        symbol: String,
        id: u64,
        unit: u64,
    },
}

impl Entry {
    /// Each member with the number of its first parameter.
    pub fn params(&self) -> impl Iterator<Item = (u32, &Member)> {
        self.members.iter().scan(1, |next, member| {
            let count = if matches!(member.kind, Kind::Pointer | Kind::Copied { .. }) { 2 } else { 1 };
            *next += count;
            Some((*next - count, member))
        })
    }
}

/// `closure` is a variable of `function`.
pub fn members(module: &Module, function: Val, closure: Val, attributes: &Attributes) -> Vec<Member> {
    let declares = |record: &Val| record.calls("llvm.dbg.declare") && record.operand(0).nodes() == [Some(closure)];
    let mut fields =
        function.all_instructions().find(declares).map(|it| it.operand(1).member_names()).unwrap_or_default();
    let (ty, arguments) = (closure.pointee_type(), interface::arguments(attributes));
    if !arguments.is_empty() {
        // Debug records do not list each capture of a pack.
        let places = (0..ty.count() as u32).filter(|&index| marker::is(ty.member(index), "as_argument"));
        fields = places.zip(arguments).map(|(index, argument)| (offset(module, ty, index), argument.name)).collect();
    }
    let mut members: Vec<Member> = Vec::new();
    flatten(module, ty, 0, Wishes::default(), &mut |at, kind, wishes| {
        let index = fields.iter().rposition(|(start, name)| *start <= at && !name.is_empty());
        let (start, mut name) = index.map_or((at, "argument".into()), |index| fields[index].clone());
        if members.iter().any(|other| other.name == name) {
            name += &format!("_{at}");
        }
        members.push(Member { name, at, kind, field: (index.unwrap_or(usize::MAX), start), wishes });
    });
    // An empty class has one byte, which holds nothing.
    members.retain(|_| !fields.is_empty() || module.size_of(ty) > 1 || ty.member(0).count() > 0);
    members
}

pub fn offset(module: &Module, aggregate: Type, index: u32) -> u64 {
    match aggregate.kind() {
        TypeKind::LLVMStructTypeKind => module.field_offset(aggregate, index),
        _ => u64::from(index) * module.size_of(aggregate.member(0)),
    }
}

fn flatten(module: &Module, ty: Type, at: u64, mut wishes: Wishes, add: &mut impl FnMut(u64, Kind, Wishes)) {
    let (bytes, is) = (module.size_of(ty), |name| marker::is(ty, name));
    let is_struct = ty.kind() == TypeKind::LLVMStructTypeKind;
    wishes.is_conduit = wishes.is_conduit.or(is("as_conduit").then_some(true)).or(is("as_register").then_some(false));
    wishes.is_stable |= is("as_stable");
    wishes.is_restrict |= is("as_restrict");
    if is("buffer_base") || is("local_base") {
        add(at, if is("local_base") { Kind::Local } else { Kind::Buffer }, wishes)
    } else if ty.is_pointer() {
        add(at, Kind::Pointer, wishes)
    } else if ty.holds(Type::is_pointer) || is_struct && !ty.is_union() {
        for index in 0..ty.count() as u32 {
            flatten(module, ty.member(index), at + offset(module, ty, index), wishes, add);
        }
    } else if bytes > 0 {
        // An array travels in words of its elements' size, so that its memory has one width.
        let mut element = ty;
        while element.count() > 0 {
            element = element.member(0);
        }
        let word = 1 << (module.size_of(element) | bytes).trailing_zeros();
        let ty = if ty == element { ty.assembly() } else { format!("[{} x i{}]", bytes / word, word * 8) };
        add(at, Kind::Value { ty, bytes }, wishes)
    }
}

/// The LLVM assembly of the kernels, in order. Each fills a closure and calls its entry.
pub fn kernels(entries: &[Entry]) -> String {
    let mut text = format!("declare void @{IN_BUFFER}(ptr, ptr)\ndeclare void @{HOST_COPY}(ptr, i64, i32, i32, i32)\n");
    for (number, entry) in entries.iter().enumerate() {
        // The type, name, type name and qualifiers of each.
        let mut params = vec![("i8", "__kernel".to_owned(), format!("kernel {}", entry.key), "")];
        let (mut body, mut copied) =
            (format!("  %closure = alloca {}, align {}\n", entry.closure, entry.align), "0".to_owned());
        for (index, Member { name, at, kind, wishes, .. }) in entry.params() {
            let is_restrict = wishes.is_restrict || entry.attributes.get("kernel_args_restrict").is_some();
            let (restrict, align) =
                (if is_restrict { "restrict" } else { "" }, 1 << (at | u64::from(entry.align)).trailing_zeros());
            let (name, mut stored) = (name.clone(), format!("ptr %p{index}"));
            match kind {
                Kind::Value { ty, bytes } => {
                    stored = format!("{ty} %p{index}");
                    params.push((ty, name, format!("value {at} {bytes}"), ""));
                }
                Kind::Buffer => params.push(("ptr", name, format!("base {at}"), restrict)),
                Kind::Local => params.push(("ptr", name, format!("{LOCAL_TYPE}{at}"), "")),
                Kind::Pointer => {
                    body += &format!("  %moved{index} = getelementptr i8, ptr %p{index}, i32 %p{}\n", index + 1);
                    stored = format!("ptr %moved{index}");
                    params.push(("ptr", name.clone(), format!("base {at}"), restrict));
                    params.push(("i32", name + "_offset", format!("offset {at}"), ""));
                }
                Kind::InBuffer(symbol, description) => {
                    body += &format!("  call void @{IN_BUFFER}(ptr @{}, ptr %p{index})\n", quoted(symbol));
                    params.push(("ptr", name, description.clone(), "restrict"));
                    continue;
                }
                Kind::Copied { symbol, id, unit } => {
                    let (symbol, words, signed_id) = (quoted(symbol), index + 1, *id as i64);
                    body += &format!(
                        "  call void @{HOST_COPY}(ptr @{symbol}, i64 {signed_id}, i32 {unit}, i32 %p{index}, i32 %p{words})\n"
                    );
                    body += &format!("  %copied{index} = or i32 {copied}, %p{words}\n");
                    copied = format!("%copied{index}");
                    params.push(("i32", format!("{name}_first"), format!("first {id}"), ""));
                    params.push(("i32", name + "_words", format!("words {id} {unit}"), ""));
                    continue;
                }
            }
            body += &format!("  %at{index} = getelementptr i8, ptr %closure, i64 {at}\n");
            body += &format!("  store {stored}, ptr %at{index}, align {align}\n");
        }
        let list = |items: Vec<String>| items.join(", ");
        let strings = |pick: &dyn Fn(usize) -> String| {
            list((0..params.len()).map(|at| format!("!{}", quoted(&pick(at)))).collect())
        };
        text += &format!(
            "define spir_kernel void @__sluice_kernel_{number}({}) !kernel_arg_name !{{{}}} !kernel_arg_type !{{{}}} \
             !kernel_arg_type_qual !{{{}}}",
            list(params.iter().enumerate().map(|(index, (ty, ..))| format!("{ty} %p{index}")).collect()),
            strings(&|at| params[at].1.clone()),
            strings(&|at| params[at].2.clone()),
            strings(&|at| params[at].3.into()),
        );
        if let Some(sizes) = entry.attributes.get("reqd_work_group_size") {
            let sizes = sizes.numbers.iter().chain(&[1; 3]).take(3).map(|size| format!("i32 {size}"));
            text += &format!(" !reqd_work_group_size !{{{}}}", list(sizes.collect()));
        }
        text += &format!(
            " {{\n{body}  %runs = icmp eq i32 {copied}, 0\n  br i1 %runs, label %run, label %end\n\
             run:\n  call void @{}(ptr %closure)\n  br label %end\nend:\n  ret void\n}}\n",
            quoted(&entry.symbol)
        );
    }
    text
}
