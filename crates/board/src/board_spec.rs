//! The vendor's `board_spec.xml`, turned into the text of a board file.

use crate::Board;
use roxmltree::{Document, Node};
use toml::{Table, Value, toml};

/// How the names of the vendor's device models begin, and the device that stands in for each.
const DEVICES: [(&str, &str); 8] = [
    ("10ax", "arria10-gx1150"),
    ("10at", "arria10-gx1150"),
    ("10as", "arria10-sx660"),
    ("5cs", "cyclone5-sea6"),
    ("5sg", "stratix5-gxa7"),
    ("1s", "stratix10-gx2800"),
    ("nd5", "stratix10-gx2800"),
    ("ag", "agilex7-agf014"),
];
/// The vendor's default, in kernel cycles.
const LATENCY: i64 = 240;

fn fault(node: Node, message: &str, fix: &str) -> String {
    format!("line {}: {message}\n  fix: {fix}", node.document().text_pos_at(node.range().start).row)
}

fn children<'a, 'i>(node: Node<'a, 'i>, tag: &'static str) -> impl Iterator<Item = Node<'a, 'i>> {
    node.children().filter(move |child| child.has_tag_name(tag))
}

fn missing(node: Node, what: &str) -> String {
    fault(node, &format!("`{}` has no `{what}`", node.tag_name().name()), "add it")
}

fn text<'a>(node: Node<'a, '_>, name: &str) -> Result<&'a str, String> {
    node.attribute(name).ok_or_else(|| missing(node, name))
}

fn number(node: Node, name: &str) -> Result<i64, String> {
    let text = text(node, name)?.trim().to_lowercase();
    let number = text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| i64::from_str_radix(digits, 16));
    let number = number.ok().filter(|number| (0..=1 << 48).contains(number));
    number.ok_or_else(|| fault(node, &format!("`{name}` cannot be `{text}`"), "write a whole number"))
}

fn number_or(node: Node, name: &str, default: i64) -> Result<i64, String> {
    if node.has_attribute(name) { number(node, name) } else { Ok(default) }
}

pub fn import(xml: &str) -> Result<String, String> {
    let document = Document::parse(xml).map_err(|error| format!("{error}\n  fix: mend the XML"))?;
    let root = document.root_element();
    let device = children(root, "device").next().ok_or_else(|| missing(root, "device"))?;
    let (name, model) = (text(root, "name")?, text(device, "device_model")?);
    let known = DEVICES.iter().find(|(start, _)| model.to_lowercase().starts_with(start));
    let fix = "write a board file that names the nearest device";
    let &(_, device) = known.ok_or_else(|| fault(device, &format!("Sluice has no device like `{model}`"), fix))?;
    let is_on_device = |board: &Board| board.text.contains(&format!("\"{device}\""));
    let clock_mhz = Board::built_in().find(is_on_device).expect("each device has a board").clock_mhz;
    let (description, memory) = (format!("Imported from a board_spec.xml for {model}"), memory(root)?);
    let mut board = toml! {
        format = 1
        name = name
        description = description
        device = device
        clock_mhz = clock_mhz
        memory = memory
    };
    let mut streams = Vec::new();
    for port in children(root, "channels").flat_map(|channels| children(channels, "interface")) {
        let (name, width) = (text(port, "chan_id")?, number(port, "width")?);
        let stream = Value::from(toml! { name = name width_bits = width });
        // The two directions may share an id.
        if !streams.contains(&stream) {
            streams.push(stream);
        }
    }
    board.extend((!streams.is_empty()).then(|| ("streams".into(), streams.into())));
    Ok(board.to_string())
}

/// The default memory, or else the first that is on the board.
fn memory(root: Node) -> Result<Table, String> {
    let rank = |memory: &Node| {
        (
            memory.attribute("default") != Some("1"),
            memory.attribute("allocation_type").is_some_and(|kind| kind.contains("host")),
        )
    };
    let memory = children(root, "global_mem").min_by_key(rank).ok_or_else(|| missing(root, "global_mem"))?;
    let ports: Vec<_> = children(memory, "interface").collect();
    let &first = ports.first().ok_or_else(|| missing(memory, "interface"))?;
    let (banks, width, size) = (ports.len() as i64, number(first, "width")?, number(first, "size")?);
    for &port in &ports {
        if (number(port, "width")?, number(port, "size")?) != (width, size) {
            return Err(fault(port, "this bank differs from the first", "give all banks one width and size"));
        }
    }
    let clock_mhz = number(memory, "max_bandwidth")? as f64 / (banks * width / 8) as f64;
    let (latency, max_burst) = (number_or(first, "latency", LATENCY)?, number(first, "maxburst")?);
    let mut table = toml! {
        banks = banks
        bank_bytes = size
        width_bits = width
        clock_mhz = clock_mhz
        latency = latency
        max_burst = max_burst
    };
    let interleave = Some(number_or(memory, "interleaved_bytes", 0)?).filter(|&bytes| bytes > 0 && banks > 1);
    table.extend(interleave.map(|bytes| ("interleave_bytes".into(), bytes.into())));
    Ok(table)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SPEC: &str = r#"<board version="17.1" name="my &quot;card&quot;">
      <device device_model="10ax115n3f40e2sg_dm.xml"/>
      <global_mem name="host" max_bandwidth="30000" allocation_type="host, shared"/>
      <global_mem name="DDR" max_bandwidth="34133" interleaved_bytes="1024">
        <interface width="512" maxburst="16" size="0x100000000" latency="300"/>
        <interface width="512" maxburst="16" size="0x100000000" latency="300"/>
      </global_mem>
      <channels>
        <interface type="streamsource" width="256" chan_id="eth0"/>
        <interface type="streamsink" width="256" chan_id="eth0"/>
      </channels>
    </board>"#;

    #[test]
    fn a_card_with_two_banks_is_imported() {
        let Board { name, device, memory, streams, .. } = Board::parse(&import(SPEC).unwrap()).unwrap();
        assert_eq!((&*name, &*device.name), ("my \"card\"", "Arria 10 GX 1150"));
        assert_eq!(
            (memory.banks, memory.bank_bytes, memory.latency, memory.interleave_bytes),
            (2, 1 << 32, 300, Some(1024))
        );
        assert_eq!((memory.clock_mhz.round(), streams.len(), streams[0].width_bits), (267.0, 1, 256));
    }

    #[test]
    fn faults_are_given_at_their_lines() {
        let edits = [("10ax", "xc7", "line 2"), ("34133", "fast", "line 4"), ("width=\"512", "width=\"256", "line 6")];
        for (old, new, place) in edits {
            assert!(import(&SPEC.replacen(old, new, 1)).is_err_and(|error| error.starts_with(place)), "{new}");
        }
    }
}
