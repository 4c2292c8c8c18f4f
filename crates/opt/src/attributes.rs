//! Checks the memory attributes of the source. Each is obeyed by a later pass, or refused here with its conflict named.

use rustc_hash::FxHashSet;
use sluice_ir::*;

/// Many times the banks of the largest public design.
pub const MAX_BANKS: i64 = 4096;
const MAX_BANK_BYTES: i64 = 4096;
const DEFAULT_MAX_REPLICAS: u32 = 32;
const MAX_ROW_BYTES: i64 = 1 << 16;
const MAX_COPIES: i64 = 1024;
const MAX_COPIED_BYTES: u32 = 1 << 30;
/// More flip-flops than the largest device has.
const MAX_REGISTER_BYTES: u32 = 1 << 21;

/// Attributes that give a RAM's shape, and so rule out registers and shift registers.
const SHAPES: &[&str] = &[
    "bank_bits",
    "bankwidth",
    "doublepump",
    "force_pow2_depth",
    "max_concurrency",
    "max_replicates",
    "merge",
    "numbanks",
    "numreadports",
    "numwriteports",
    "private_copies",
    "simple_dual_port",
    "simple_dual_port_memory",
    "singlepump",
];

pub fn is_memory_attribute(name: &str) -> bool {
    SHAPES.contains(&name) || name == "memory" || name == "register"
}

pub fn shapes_ram(memory: &Memory) -> bool {
    SHAPES.iter().any(|name| memory.attributes.get(name).is_some())
}

pub fn wants_ram(memory: &Memory) -> bool {
    shapes_ram(memory) || memory.attributes.get("memory").is_some()
}

/// The most replicas of a RAM. Each has one read port; further reads raise II.
pub fn max_replicas(memory: &Memory) -> u32 {
    let limits = ["max_replicates", "numreadports"].into_iter().filter_map(|name| memory.attributes.number(name));
    limits.min().map_or(DEFAULT_MAX_REPLICAS, |most| most as u32)
}

/// The attribute that asks for some number of copies. `max_concurrency` is its older name.
pub fn asked_copies(memory: &Memory) -> Option<&Attribute> {
    ["private_copies", "max_concurrency"]
        .iter()
        .find_map(|name| memory.attributes.get(name).filter(|asked| asked.numbers[0] > 0))
}

/// The bytes of an array's innermost element. Without a declared shape, it is taken to be an `int`.
pub fn element_bytes(memory: &Memory) -> u32 {
    memory.strides.last().copied().unwrap_or(4).max(1)
}

/// The bytes of the word that `bank_bits` counts in.
pub fn bank_word_bytes(memory: &Memory) -> u32 {
    memory.attributes.number("bankwidth").map_or(element_bytes(memory), |bytes| bytes as u32)
}

/// As it is written in the source.
pub fn spelling(attribute: &Attribute) -> String {
    let texts = attribute.texts.iter().map(|text| format!("\"{text}\""));
    let arguments: Vec<String> = texts.chain(attribute.numbers.iter().map(i64::to_string)).collect();
    if arguments.is_empty() {
        format!("`{}`", attribute.name)
    } else {
        format!("`{}({})`", attribute.name, arguments.join(", "))
    }
}

pub fn check(kernel: &Kernel, warnings: &mut Vec<Diagnostic>) -> Result<(), Diagnostic> {
    for memory in kernel.memories.values().filter(|memory| !memory.is_global()) {
        let given: Vec<_> =
            memory.attributes.0.iter().filter(|attribute| is_memory_attribute(&attribute.name)).collect();
        for (at, attribute) in given.iter().enumerate() {
            if let Some(rule) = broken_rule(memory, attribute) {
                let message = format!("{} on `{}` is not valid", spelling(attribute), memory.name);
                return Err(Diagnostic::error("memory-attribute", attribute.pos, message, rule));
            }
            given[..at].iter().try_for_each(|earlier| compatible(&memory.name, earlier, attribute))?;
            let warning = refusal(memory, attribute).filter(|warning| !warnings.contains(warning));
            warnings.extend(warning);
        }
    }
    Ok(())
}

pub(crate) fn compatible(name: &str, earlier: &Attribute, later: &Attribute) -> Result<(), Diagnostic> {
    let both = [earlier, later].iter().all(|attribute| is_memory_attribute(&attribute.name));
    let Some(why) = both.then(|| conflict(earlier, later).or_else(|| conflict(later, earlier))).flatten() else {
        return Ok(());
    };
    let message = format!("{} conflicts with {} on `{name}`: {why}", spelling(later), spelling(earlier));
    let error = Diagnostic::error("memory-conflict", later.pos, message, "remove or change one of the two");
    Err(if earlier.pos == later.pos { error } else { error.with_note(earlier.pos, "the other is here") })
}

/// What to write instead of an attribute whose arguments are wrong.
fn broken_rule(memory: &Memory, attribute: &Attribute) -> Option<String> {
    let (numbers, texts) = (&attribute.numbers[..], attribute.texts.iter().map(String::as_str).collect::<Vec<_>>());
    let within = |least: i64, most: i64| {
        let holds = matches!(numbers, [number] if (least..=most).contains(number)) && texts.is_empty();
        (!holds).then(|| format!("give one number from {least} to {most}"))
    };
    match attribute.name.as_str() {
        "numbanks" | "max_replicates" | "numreadports" => within(1, MAX_BANKS),
        "numwriteports" => within(0, MAX_BANKS),
        "private_copies" | "max_concurrency" => {
            within(0, MAX_COPIES.min((MAX_COPIED_BYTES / memory.bytes.max(1)).into()))
        }
        "force_pow2_depth" => within(0, 1),
        "bankwidth" => (within(1, MAX_BANK_BYTES).is_some() || numbers[0].count_ones() != 1)
            .then(|| format!("give the bytes of a bank's word, a power of two up to {MAX_BANK_BYTES}")),
        "bank_bits" => {
            let word = bank_word_bytes(memory).max(1);
            let bits = i64::from(bits_for(u64::from(memory.bytes.div_ceil(word).max(1)) - 1));
            let is_good = |(at, bit): (usize, &i64)| (0..bits).contains(bit) && !numbers[..at].contains(bit);
            let most = MAX_BANKS.ilog2() as usize;
            (!(1..=most).contains(&numbers.len()) || !numbers.iter().enumerate().all(is_good)).then(|| {
                format!(
                    "give up to {most} different bits from 0 to {}, of the address in words of {word} bytes",
                    bits - 1
                )
            })
        }
        "memory" => (!numbers.is_empty() || !matches!(texts[..], [] | ["MLAB" | "BLOCK_RAM" | "DEFAULT"]))
            .then(|| "write `memory`, `memory(\"MLAB\")` or `memory(\"BLOCK_RAM\")`".into()),
        "merge" => (!numbers.is_empty() || !matches!(texts[..], [_, "width" | "depth"]))
            .then(|| "write `merge(\"label\", \"width\")` or `merge(\"label\", \"depth\")`".into()),
        _ if !numbers.is_empty() || !texts.is_empty() => Some("remove its arguments".into()),
        "register" => (memory.bytes > MAX_REGISTER_BYTES)
            .then(|| format!("keep at most {MAX_REGISTER_BYTES} bytes in registers; this array has {}", memory.bytes)),
        _ => None,
    }
}

fn conflict(a: &Attribute, b: &Attribute) -> Option<String> {
    match (a.name.as_str(), b.name.as_str()) {
        (first, second) if first == second => {
            let is_bare = a.name == "memory" && (a.texts.is_empty() || b.texts.is_empty());
            (!is_bare && (a.numbers != b.numbers || a.texts != b.texts)).then(|| "it can have only one value".into())
        }
        ("private_copies", "max_concurrency") if a.numbers != b.numbers => Some("both count its copies".into()),
        ("register", _) => Some("registers are not a RAM".into()),
        ("singlepump", "doublepump") => Some("a RAM has one clock".into()),
        ("bank_bits", "numbanks") if b.numbers[0] != 1 << a.numbers.len() => {
            Some(format!("those bits choose among {} banks", 1 << a.numbers.len()))
        }
        ("bankwidth", "numbanks") if a.numbers[0] * b.numbers[0] > MAX_ROW_BYTES => {
            Some(format!("together they make a row of over {MAX_ROW_BYTES} bytes, the limit"))
        }
        _ => None,
    }
}

/// Attributes that cannot be met, but that existing sources carry and that cannot change a result.
fn refusal(memory: &Memory, attribute: &Attribute) -> Option<Diagnostic> {
    let (why, fix) = match attribute.name.as_str() {
        "doublepump" => {
            ("every RAM runs on the kernel's clock", "remove it; banks and replicas give the ports instead")
        }
        "numwriteports" if attribute.numbers[0] > 1 => {
            ("a bank has one write port", "remove it; stores to different banks still share a cycle")
        }
        _ => return None,
    };
    Some(refused(memory, attribute, why, fix))
}

/// Warnings for the variables that ask for RAM and have been optimised away.
pub(crate) fn unbuilt(kernel: &Kernel) -> Vec<Diagnostic> {
    let accesses = kernel.accesses();
    let used = kernel.memories.iter().filter(|&(id, _)| !accesses[id].is_empty());
    let built: FxHashSet<_> = used.map(|(_, memory)| (memory.pos, &memory.name)).collect();
    let is_lost = |memory: &&Memory| {
        wants_ram(memory) && memory.attributes.get("merge").is_none() && !built.contains(&(memory.pos, &memory.name))
    };
    let warn = |memory: &Memory| {
        let asked = memory.attributes.0.iter().find(|attribute| is_memory_attribute(&attribute.name))?;
        Some(refused(
            memory,
            asked,
            "no load of it needs a RAM",
            "remove the attribute, or make the variable `volatile`",
        ))
    };
    let resets = |memory: &Memory| {
        let (why, fix) =
            ("registers take their initial value at each reset", "remove it, or ask for RAM with `memory`");
        Some(refused(memory, memory.attributes.get("init_on_powerup")?, why, fix))
    };
    let lost = kernel.memories.values().filter(|memory| !memory.is_global()).filter(is_lost).filter_map(warn);
    lost.chain(kernel.promoted.iter().filter_map(resets)).collect()
}

pub(crate) fn refused(memory: &Memory, attribute: &Attribute, why: &str, fix: &str) -> Diagnostic {
    let message = format!("{} on `{}` is refused: {why}", spelling(attribute), memory.name);
    Diagnostic::warning("memory-conflict", attribute.pos, message, fix)
}
