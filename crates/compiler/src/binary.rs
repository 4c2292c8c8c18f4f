//! The `.aocx` file: a line that gives its format, then JSON. It holds no IR, so every later release can open it.

use serde::{Deserialize, Serialize};
use sluice_board::Board;

const MAGIC: &str = "SLUICE-AOCX ";
const FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Binary {
    /// The stem of the source file.
    pub name: String,
    /// Preprocessed.
    pub source: String,
    pub options: Vec<String>,
    /// The text of the board file.
    pub board: String,
    pub clock_mhz: f64,
}

impl Binary {
    pub fn to_bytes(&self) -> Vec<u8> {
        format!("{MAGIC}{FORMAT}\n{}", sluice_report::to_json(self)).into_bytes()
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let text = String::from_utf8_lossy(bytes);
        let (format, body) = text
            .strip_prefix(MAGIC)
            .and_then(|rest| rest.split_once('\n'))
            .ok_or("it is not an .aocx made by Sluice\n  fix: compile its source again with Sluice's `aoc`")?;
        if format.trim().parse() != Ok(FORMAT) {
            return Err(format!(
                "it has format {format}, which needs a newer Sluice\n  fix: upgrade, or compile its source again"
            ));
        }
        // Some hosts pass a padded buffer.
        serde_json::from_str(body.trim_end_matches('\0'))
            .map_err(|error| format!("it is damaged ({error})\n  fix: compile its source again"))
    }

    pub fn board(&self) -> Result<Board, String> {
        Board::parse(&self.board)?.at_clock(self.clock_mhz)
    }
}
