//! NumPy's `.npy` format, for little-endian arrays of plain numbers in C order.

use crate::{Array, Element};

const MAGIC: &[u8] = b"\x93NUMPY";
/// The format pads its header so that the data starts at a multiple of this.
const ALIGNMENT: usize = 64;

pub fn encode(array: &Array) -> Vec<u8> {
    let shape: String = array.shape.iter().map(|size| format!("{size},")).collect();
    let Element { kind, bytes } = array.element;
    let fields = format!("{{'descr': '<{kind}{bytes}', 'fortran_order': False, 'shape': ({shape}), }}");
    let lead = MAGIC.len() + 4;
    let header = format!("{fields:0$}\n", (lead + fields.len() + 1).next_multiple_of(ALIGNMENT) - lead - 1);
    [MAGIC, &[1, 0], &(header.len() as u16).to_le_bytes(), header.as_bytes(), &array.bytes].concat()
}

pub fn decode(file: &[u8]) -> Result<Array, String> {
    let (header, data) = split(file).ok_or("it is not an .npy file")?;
    let header = String::from_utf8_lossy(header).replace(' ', "");
    let field = |start: &str, end: char| Some(header.split_once(start)?.1.split_once(end)?.0);
    let element = field("'descr':'", '\'').and_then(|descr| {
        let (kind, bytes) = descr.strip_prefix(['<', '|'])?.split_at_checked(1)?;
        Element::new(if kind == "b" { 'u' } else { kind.parse().ok()? }, bytes.parse().ok()?)
    });
    let element = element.ok_or("its elements are not little-endian integers or floats: convert them with `astype`")?;
    if !header.contains("'fortran_order':False") {
        return Err("it is in Fortran order: save `numpy.ascontiguousarray` of it".into());
    }
    let shape =
        field("'shape':(", ')').and_then(|sizes| sizes.split_terminator(',').map(|size| size.parse().ok()).collect());
    let shape: Vec<usize> = shape.ok_or("its header has no shape")?;
    match Array::size(element, &shape)? {
        size if size == data.len() => Ok(Array { element, shape, bytes: data.into() }),
        size => Err(format!("its shape needs {size} bytes of data, and it has {}", data.len())),
    }
}

fn split(file: &[u8]) -> Option<(&[u8], &[u8])> {
    match file.strip_prefix(MAGIC)? {
        [1, _, a, b, rest @ ..] => rest.split_at_checked(u16::from_le_bytes([*a, *b]).into()),
        [2 | 3, _, a, b, c, d, rest @ ..] => rest.split_at_checked(u32::from_le_bytes([*a, *b, *c, *d]) as usize),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(fields: &str, data: &[u8]) -> Vec<u8> {
        [b"\x93NUMPY\x01\x00\x76\x00", format!("{fields:117}\n").as_bytes(), data].concat()
    }

    #[test]
    fn reads_what_numpy_writes_and_what_it_writes_itself() {
        let saved = file("{'descr': '<i2', 'fortran_order': False, 'shape': (2, 1), }", &[1, 0, 0xfe, 0xff]);
        let array = decode(&saved).unwrap();
        assert_eq!(array.to_string(), "i16[2,1] = 1 -2");
        assert_eq!(encode(&array).len(), saved.len());
        assert_eq!(decode(&encode(&array)), Ok(array));
    }

    #[test]
    fn refuses_what_it_would_misread() {
        for (fields, reason) in [
            ("{'descr': '>i2', 'fortran_order': False, 'shape': (2,), }", "little-endian"),
            ("{'descr': '<c8', 'fortran_order': False, 'shape': (2,), }", "little-endian"),
            ("{'descr': '<i2', 'fortran_order': True, 'shape': (2, 1), }", "Fortran"),
            ("{'descr': '<i2', 'fortran_order': False, 'shape': (3,), }", "needs 6 bytes"),
            ("{'descr': '<i2', 'fortran_order': False, 'shape': (99999999999, 99999999999), }", "4 GiB"),
        ] {
            assert!(decode(&file(fields, &[0; 4])).unwrap_err().contains(reason), "{fields}");
        }
        assert!(decode(b"\x93NUMPY\x01\x00\xff").is_err());
    }
}
