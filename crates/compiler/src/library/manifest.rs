//! The vendor's XML manifest of RTL functions.

use super::model::control;
use crate::{Binary, Log, Options, RtlFunction, Source, Stage};
use roxmltree::{Document, Node};
use sluice_board::Board;
use sluice_flow::files;
use sluice_ir::{Diagnostic, Pos};
use std::path::Path;

const MAX_LATENCY: u32 = 4096;
const MAX_WIDTH: u32 = 65536;

/// The line, the message and the fix.
struct Fault(u32, String, &'static str);

fn fault(node: Node, message: String, fix: &'static str) -> Fault {
    Fault(node.document().text_pos_at(node.range().start).row, message, fix)
}

/// Files are named from the manifest's folder.
pub fn read(path: &Path, options: &Options, board: &Board, log: &mut Log) -> Option<Binary> {
    let missing = |message| Diagnostic::error("missing-file", Pos::default(), message, "check its path");
    let text = log.check(files::read_text(path).map_err(missing))?;
    let folder = path.parent().unwrap_or(Path::new(""));
    let functions = functions(&text, folder).map_err(|Fault(line, message, fix)| {
        Diagnostic::error("library", log.sources.pos(&path.to_string_lossy(), line), message, fix)
    });
    let (mut functions, options) = (log.check(functions)?, Options { libraries: Vec::new(), ..options.clone() });
    for model in functions.iter_mut().flat_map(|function| &mut function.model) {
        *model = Binary::from_source(Source::File(&folder.join(&*model)), &options, board, log)?.source;
    }
    Some(Binary {
        name: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        board: board.text.clone(),
        clock_mhz: board.clock_mhz,
        stage: Stage::Object,
        rtl: functions,
        ..Binary::default()
    })
}

/// Each `model` holds the names of its files.
fn functions(text: &str, folder: &Path) -> Result<Vec<RtlFunction>, Fault> {
    let document = Document::parse(text).map_err(|error| Fault(error.pos().row, error.to_string(), "mend the XML"))?;
    let root = document.root_element();
    let functions: Vec<_> = root.children().filter(|node| node.has_tag_name("FUNCTION")).collect();
    if functions.is_empty() {
        return Err(fault(root, "this has no FUNCTION".into(), "put one in RTL_SPEC for each function"));
    }
    functions.into_iter().map(|node| function(node, folder)).collect()
}

fn within<'a, 'i>(function: Node<'a, 'i>, part: &'static str) -> impl Iterator<Item = Node<'a, 'i>> {
    function
        .children()
        .filter(move |node| node.has_tag_name(part))
        .flat_map(|part| part.children())
        .filter(Node::is_element)
}

fn attribute<'a>(node: Node<'a, '_>, name: &str) -> Result<&'a str, Fault> {
    node.attribute(name).ok_or_else(|| fault(node, format!("{} has no `{name}`", node.tag_name().name()), "add it"))
}

/// Names go into Verilog and LLVM's assembly as they are.
fn identifier(node: Node, name: &str) -> Result<String, Fault> {
    let text = attribute(node, name)?;
    let is_legal =
        text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_legal
        .then(|| text.into())
        .ok_or_else(|| fault(node, format!("`{text}` is not a name"), "use letters, digits and `_`"))
}

fn number(node: Node, name: &str, least: u32, most: u32) -> Result<u32, Fault> {
    let number = attribute(node, name)?.trim().parse().ok().filter(|number| (least..=most).contains(number));
    number.ok_or_else(|| fault(node, format!("`{name}` must be from {least} to {most}"), "write a whole number"))
}

fn function(node: Node, folder: &Path) -> Result<RtlFunction, Fault> {
    let setting = |name: &str| within(node, "ATTRIBUTES").find(|setting| setting.has_tag_name(name));
    let flag = |name: &str| match setting(name) {
        None => Ok(false),
        Some(setting) => match &*attribute(setting, "value")?.to_lowercase() {
            "yes" => Ok(true),
            "no" => Ok(false),
            other => Err(fault(setting, format!("{name} cannot be `{other}`"), "write `yes` or `no`")),
        },
    };
    let count = |name: &str| setting(name).map(|setting| number(setting, "value", 0, MAX_LATENCY)).transpose();
    let latency = count("EXPECTED_LATENCY")?;
    let latency = latency.ok_or_else(|| fault(node, "this has no EXPECTED_LATENCY".into(), "add it to ATTRIBUTES"))?;
    let takes_every_cycle = flag("IS_STALL_FREE")? || count("CAPACITY")?.is_none_or(|capacity| capacity >= latency);
    let mut function = RtlFunction {
        name: identifier(node, "name")?,
        module: identifier(node, "module")?,
        latency: (flag("IS_FIXED_LATENCY")? && takes_every_cycle).then_some(latency),
        has_side_effects: flag("HAS_SIDE_EFFECTS")?,
        ..RtlFunction::default()
    };
    within(node, "INTERFACE").try_for_each(|port| add_port(&mut function, port))?;
    for file in within(node, "C_MODEL") {
        function.model.push(attribute(file, "name")?.into());
    }
    if function.model.is_empty() {
        return Err(fault(
            node,
            format!("`{}` has no C_MODEL", function.name),
            "name an OpenCL C file that computes the same",
        ));
    }
    for file in within(node, "REQUIREMENTS") {
        let path = folder.join(attribute(file, "name")?);
        let text = files::read_text(&path).map_err(|error| fault(file, error, "name it from the manifest's folder"))?;
        function.files.push((path.file_name().unwrap_or_default().to_string_lossy().into_owned(), text));
    }
    Ok(function)
}

fn add_port(function: &mut RtlFunction, port: Node) -> Result<(), Fault> {
    let (name, width) = (identifier(port, "port")?, || number(port, "width", 1, MAX_WIDTH));
    match port.tag_name().name() {
        "INPUT" => function.inputs.push((name, width()?)),
        "OUTPUT" if function.output.is_none() => function.output = Some((name, width()?)),
        "OUTPUT" => return Err(fault(port, "a function has one OUTPUT".into(), "join them, and return a struct")),
        "MEM_INPUT" | "AVALON_MEM" => function.reaches_memory = true,
        "AVALON" => {
            let kind = attribute(port, "type")?;
            let fix = "use clock, resetn, ivalid, iready, ovalid or oready";
            control(kind).ok_or_else(|| fault(port, format!("there is no port of type `{kind}`"), fix))?;
            function.controls.push((name, kind.into()));
        }
        other => return Err(fault(port, format!("INTERFACE cannot hold {other}"), "use AVALON, INPUT or OUTPUT")),
    }
    Ok(())
}
