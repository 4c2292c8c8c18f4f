//! A block of RAM as the primitive of Intel's libraries.

use sluice_board::Family;
use sluice_ir::bits_for;

/// A simple dual-port RAM whose read takes one cycle, and holds its word while it is not enabled.
pub struct Block<'a> {
    pub name: &'a str,
    pub width: u32,
    pub depth: u32,
    /// The enable, address and data of each port.
    pub write: [&'a str; 3],
    pub read: [&'a str; 3],
}

pub fn primitive(family: Family) -> Option<&'static str> {
    match family {
        Family::Ecp5 => None,
        Family::Cyclone5 | Family::Stratix5 => Some("altsyncram"),
        Family::Arria10 | Family::Stratix10 | Family::Agilex7 => Some("altera_syncram"),
    }
}

pub fn instance(module: &str, family: Family, Block { name, width, depth, write, read }: &Block) -> String {
    let (bits, block, family) = (bits_for(u64::from(*depth) - 1), family.block_ram(), family.name());
    let ([writes, write_address, data], [reads, read_address, word]) = (write, read);
    format!(
        r#"{module} #(
    .operation_mode("DUAL_PORT"), .ram_block_type("{block}"), .intended_device_family("{family}"), .lpm_type("{module}"),
    .width_a({width}), .widthad_a({bits}), .numwords_a({depth}), .width_b({width}), .widthad_b({bits}), .numwords_b({depth}),
    .address_reg_b("CLOCK0"), .rdcontrol_reg_b("CLOCK0"), .outdata_reg_b("UNREGISTERED"),
    .read_during_write_mode_mixed_ports("DONT_CARE")
  ) {name} (
    .clock0(clock), .wren_a({writes}), .address_a({write_address}), .data_a({data}),
    .rden_b({reads}), .address_b({read_address}), .q_b({word})
  );"#
    )
}
