//! A board's global memory: its banks as kernels see them, and the DRAM behind each.

use serde::Deserialize;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GlobalMemory {
    pub banks: u32,
    pub bank_bytes: u64,
    pub width_bits: u32,
    /// A bank moves one word in each cycle of this clock.
    pub clock_mhz: f64,
    /// Kernel cycles from a read command to its first word, if the bank is idle and the row is open.
    pub latency: u32,
    pub max_burst: u32,
    /// Addresses pass to the next bank after this many bytes. Without it, each bank is one range of addresses.
    pub interleave_bytes: Option<u32>,
    #[serde(default)]
    pub dram: DramTimings,
}

/// The defaults are those of the DDR3-2133 on the 385A card.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct DramTimings {
    pub row_bytes: u32,
    /// The rows that can be open at once, one in each of the chips' own banks. Consecutive rows take turns among them.
    pub open_rows: u32,
    pub precharge_ns: f64,
    pub activate_ns: f64,
    /// The least time between opening any two rows.
    pub activate_gap_ns: f64,
    /// From a write to closing its row.
    pub write_recovery_ns: f64,
    pub read_to_write_ns: f64,
    pub write_to_read_ns: f64,
    pub refresh_interval_ns: f64,
    pub refresh_ns: f64,
    /// The controller takes commands this many words ahead, and opens their rows early.
    pub queue_words: u32,
}

impl Default for DramTimings {
    fn default() -> Self {
        Self {
            row_bytes: 8192,
            open_rows: 8,
            precharge_ns: 13.1,
            activate_ns: 13.1,
            activate_gap_ns: 6.3,
            write_recovery_ns: 15.0,
            read_to_write_ns: 7.5,
            write_to_read_ns: 22.5,
            refresh_interval_ns: 7800.0,
            refresh_ns: 318.0,
            queue_words: 64,
        }
    }
}

impl GlobalMemory {
    pub fn bytes(&self) -> u64 {
        u64::from(self.banks) * self.bank_bytes
    }

    pub fn word_bytes(&self) -> u32 {
        self.width_bits / 8
    }

    /// What one bank moves at its peak, in bytes a microsecond.
    pub fn bank_peak_mb_s(&self) -> f64 {
        f64::from(self.word_bytes()) * self.clock_mhz
    }

    /// The consecutive bytes that lie in one bank.
    pub fn run_bytes(&self) -> u64 {
        self.interleave_bytes.map_or(self.bank_bytes, u64::from)
    }

    /// The address of the byte at `offset` within a bank.
    pub fn address_of(&self, bank: u32, offset: u64) -> u64 {
        let run = self.run_bytes();
        (offset / run * u64::from(self.banks) + u64::from(bank)) * run + offset % run
    }

    /// The name of a signal of a bank's port: `mem_read` on a board with one bank, else `mem0_read` and so on.
    pub fn port_name(&self, bank: u32, signal: &str) -> String {
        if self.banks == 1 { format!("mem_{signal}") } else { format!("mem{bank}_{signal}") }
    }

    /// The first rule that the board file breaks.
    pub(crate) fn check(&self) -> Result<(), String> {
        let dram = &self.dram;
        let times = [
            dram.precharge_ns,
            dram.activate_ns,
            dram.activate_gap_ns,
            dram.write_recovery_ns,
            dram.read_to_write_ns,
            dram.write_to_read_ns,
            dram.refresh_ns,
        ];
        let burst_bytes = u64::from(self.word_bytes()) * u64::from(self.max_burst);
        let rules = [
            (
                self.width_bits.is_power_of_two() && (16..=1024).contains(&self.width_bits),
                "`width_bits` must be a power of two from 16 to 1024",
            ),
            (
                self.max_burst.is_power_of_two() && (8..=256).contains(&self.max_burst),
                "`max_burst` must be a power of two from 8 to 256",
            ),
            (self.banks.is_power_of_two() && self.banks <= 32, "`banks` must be a power of two from 1 to 32"),
            ((1 << 16..=1 << 40).contains(&self.bank_bytes), "`bank_bytes` must be from 64 KiB to 1 TiB"),
            (
                self.banks == 1 || self.bank_bytes.is_power_of_two(),
                "with several banks, `bank_bytes` must be a power of two",
            ),
            (
                self.interleave_bytes.is_none_or(|bytes| {
                    bytes.is_power_of_two() && (burst_bytes..=self.bank_bytes).contains(&bytes.into())
                }),
                "`interleave_bytes` must be a power of two from the longest burst to `bank_bytes`",
            ),
            ((8..=10_000).contains(&self.latency), "`latency` must be from 8 to 10000 cycles"),
            ((1.0..=10_000.0).contains(&self.clock_mhz), "the memory's `clock_mhz` must be from 1 to 10000"),
            (
                dram.row_bytes.is_power_of_two() && dram.row_bytes >= self.word_bytes(),
                "`row_bytes` must be a power of two, and at least a word",
            ),
            (
                dram.open_rows.is_power_of_two() && dram.open_rows <= 256,
                "`open_rows` must be a power of two from 1 to 256",
            ),
            ((1..=4096).contains(&dram.queue_words), "`queue_words` must be from 1 to 4096"),
            (times.iter().all(|time| (0.0..=10_000.0).contains(time)), "each DRAM time must be from 0 to 10000 ns"),
            (
                (2.0 * dram.refresh_ns + 1000.0..=1e9).contains(&dram.refresh_interval_ns),
                "`refresh_interval_ns` must be from 1000 more than twice `refresh_ns` to 1e9",
            ),
        ];
        rules.iter().find(|(holds, _)| !holds).map_or(Ok(()), |(_, rule)| Err((*rule).to_owned()))
    }
}
