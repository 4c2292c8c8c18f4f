//! What leads off the chip: the pipes that end at the host or a board's port, and the ports of a component.

use super::closure::Kind;
use super::entry::Entry;
use crate::annotation;
use crate::llvm::{Module, Val};
use sluice_ir::component::*;
use sluice_ir::*;

/// On an HLS component: the name of each argument, and its flags.
pub const COMPONENT: &str = "component";
pub const IN_REGISTER: i64 = 1;
pub const STABLE: i64 = 2;
/// On its closure: the bits of each argument's port, or none for a stream.
const ARGUMENT_BITS: &str = "argument_bits";
/// On a channel that may lead off the chip. Its numbers are those of [`Boundary`].
pub const BOUNDARY: &str = "boundary";
/// On a channel that is tied to the board's port of this number.
const IO_NUMBER: &str = "io_number";

pub struct Argument {
    pub name: String,
    flags: i64,
    bits: u32,
}

pub fn arguments(attributes: &Attributes) -> Vec<Argument> {
    let Some((named, sized)) = attributes.get(COMPONENT).zip(attributes.get(ARGUMENT_BITS)) else { return Vec::new() };
    let each = named.texts.iter().zip(&named.numbers).zip(&sized.numbers);
    each.map(|((name, &flags), &bits)| Argument { name: name.clone(), flags, bits: bits as u32 }).collect()
}

/// A channel whose far end need not be a kernel.
pub struct Boundary<'m> {
    variable: Val<'m>,
    /// The mangled type by which the host knows it.
    key: String,
    role: Role,
    port: StreamPort,
}

#[derive(PartialEq)]
enum Role {
    /// `is_asked` is whether it has properties that only a component's ports can have.
    Pipe {
        is_asked: bool,
    },
    Argument(usize),
    Result,
    Board(i64),
}

/// Comes before the channels are renamed.
pub fn boundaries<'m>(module: &'m Module, sources: &mut Sources) -> Vec<Boundary<'m>> {
    let read = |variable: Val<'m>| {
        let (attributes, symbol) = (annotation::of_global(module, variable, sources), variable.name());
        let [argument, is_asked, bits, has_valid, has_ready, latency, sop, eop, empty, empty_bits] =
            attributes.get(BOUNDARY)?.numbers[..].try_into().ok()?;
        let role = match (attributes.number(IO_NUMBER).filter(|&number| number >= 0), argument) {
            (Some(number), _) => Role::Board(number),
            (_, 0..) => Role::Argument(argument as usize),
            (_, -1) => Role::Result,
            _ => Role::Pipe { is_asked: is_asked != 0 },
        };
        // A sideband at byte 0 is not there.
        let sidebands = [("startofpacket", sop, 1), ("endofpacket", eop, 1), ("empty", empty, empty_bits)];
        let fields = [("data", 0, bits)].into_iter().chain(sidebands.into_iter().filter(|&(_, at, _)| at > 0));
        let port = StreamPort {
            channel: String::new(),
            name: String::new(),
            has_valid: has_valid != 0,
            has_ready: has_ready != 0,
            ready_latency: latency as u32,
            fields: fields.map(|(name, at, bits)| (name, at as u32 * 8, bits as u32)).collect(),
        };
        // The variable is the member `id` of that type.
        let key = format!("{}E", symbol.split('.').next()?.strip_prefix("_Z")?.strip_suffix("2idE")?);
        Some(Boundary { variable, key, role, port })
    };
    module.globals().filter_map(read).collect()
}

/// The boundaries under the names of their channels. Comes before any variable is dropped.
pub fn named(boundaries: Vec<Boundary>) -> Vec<Named> {
    let name = |Boundary { variable, key, role, port }| Named {
        key,
        role,
        port: StreamPort { channel: variable.name(), ..port },
    };
    boundaries.into_iter().map(name).collect()
}

pub struct Named {
    key: String,
    role: Role,
    port: StreamPort,
}

/// Leads each boundary with one end off the chip, and gives its kernel the ports that the source asks for.
pub fn connect(program: &mut Program, entries: &[Entry], boundaries: Vec<Named>) -> Result<(), Diagnostic> {
    let mut components: Vec<_> = entries.iter().map(component).collect();
    for Named { key, role, mut port } in boundaries {
        let Some((id, _)) = program.channels.iter().find(|(_, channel)| channel.name == port.channel) else { continue };
        let user = |sends: bool| {
            let is_end = |inst: &Inst| {
                inst.channel_call().is_some_and(|it| it.channel == id) && matches!(inst.op, Op::Send(_)) == sends
            };
            program.kernels.iter().position(|kernel| kernel.insts.values().any(is_end))
        };
        let (writer, reader, channel) = (user(true), user(false), &mut program.channels[id]);
        let Some(kernel) = writer.xor(reader) else { continue };
        let (entry, (component, is_wanted)) = (&entries[kernel], &mut components[kernel]);
        port.name = match role {
            Role::Board(number) => {
                channel.io = Some(number.to_string());
                continue;
            }
            Role::Pipe { .. } => channel.name.clone(),
            Role::Argument(index) => {
                arguments(&entry.attributes).get(index).map_or("stream".into(), |it| it.name.clone())
            }
            Role::Result => "returndata".into(),
        };
        if !matches!(role, Role::Pipe { .. }) {
            (channel.name, channel.pos) = (format!("{}_{}", entry.name, port.name), entry.pos);
        }
        if program.pipe_keys.iter().any(|(other, _)| *other == key) {
            let message = "two host pipes have the same name";
            return Err(Diagnostic::error("link", entry.pos, message, "give each a name type of its own"));
        }
        (channel.is_host_pipe, port.channel) = (true, channel.name.clone());
        program.pipe_keys.push((key, channel.name.clone()));
        *is_wanted |= role == Role::Pipe { is_asked: true };
        match role {
            Role::Result => component.result = Some((port.channel, port.fields[0].2)),
            _ => component.streams.push(port),
        }
    }
    for (kernel, (component, is_wanted)) in program.kernels.iter_mut().zip(components) {
        let signature = &mut kernel.signature;
        signature.component = (is_wanted && signature.attributes.get("autorun").is_none()).then_some(component);
    }
    Ok(())
}

/// Without its streams, and with whether the source asks for one at all.
fn component(entry: &Entry) -> (Component, bool) {
    let (has, arguments) = (|name| entry.attributes.get(name).is_some(), arguments(&entry.attributes));
    let dialect = if has(COMPONENT) { Dialect::Hls } else { Dialect::Sycl };
    let call = match entry.attributes.number("streaming_interface") {
        Some(stalls) => Call::Ports { stalls: stalls != 0 },
        _ if has("always_run_component") => Call::Always,
        _ if dialect == Dialect::Sycl || has("agent_component") => Call::Registers,
        _ => Call::Ports { stalls: !has("stall_free_return") },
    };
    let mut conduits: Vec<(usize, Conduit)> = Vec::new();
    for (param, member) in entry.params() {
        let (field, start) = member.field;
        let (argument, low) = (arguments.get(field), (member.at - start) as u32 * 8);
        let by_default = argument.map_or(call != Call::Registers, |it| it.bits > 0 && it.flags & IN_REGISTER == 0);
        if !member.wishes.is_conduit.unwrap_or(by_default) {
            continue;
        }
        let name =
            if dialect == Dialect::Hls { member.name.clone() } else { format!("{}_arg_{}", entry.name, member.name) };
        let is_stable = member.wishes.is_stable || argument.is_some_and(|it| it.flags & STABLE != 0);
        let conduit = |bits, params| Conduit { name, bits, params, is_stable };
        match (&member.kind, conduits.last_mut().filter(|(last, _)| *last == field)) {
            (Kind::Pointer, _) => {
                conduits.push((usize::MAX, conduit(64, vec![(param, Part::Base), (param + 1, Part::Offset)])))
            }
            (Kind::Buffer, _) => conduits.push((usize::MAX, conduit(64, vec![(param, Part::From(0))]))),
            // The members of a struct share a port.
            (Kind::Value { bytes, .. }, Some((_, whole))) if field != usize::MAX && entry.is_plain(field) => {
                whole.bits = argument.map_or(low + *bytes as u32 * 8, |it| it.bits);
                whole.params.push((param, Part::From(low)));
            }
            (Kind::Value { bytes, .. }, _) => {
                let bits = argument.filter(|_| entry.is_plain(field)).map_or(*bytes as u32 * 8, |it| it.bits);
                conduits.push((field, conduit(bits, vec![(param, Part::From(0))])));
            }
            _ => {}
        }
    }
    let is_wanted = dialect == Dialect::Hls || call != Call::Registers || !conduits.is_empty();
    let conduits = conduits.into_iter().map(|(_, conduit)| conduit).collect();
    (Component { dialect, call, conduits, ..Component::default() }, is_wanted)
}

impl Entry {
    /// Whether a field of the closure holds no pointer.
    fn is_plain(&self, field: usize) -> bool {
        let is_pointer = |kind: &Kind| matches!(kind, Kind::Pointer | Kind::Buffer | Kind::Local);
        !self.members.iter().any(|member| member.field.0 == field && is_pointer(&member.kind))
    }
}
