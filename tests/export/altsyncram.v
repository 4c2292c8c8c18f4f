// Stands in for Intel's RAM, in the one mode that Sluice uses. A read of a word that is being written is unknown.
module altsyncram #(
  parameter operation_mode = "", ram_block_type = "", intended_device_family = "", lpm_type = "",
  parameter width_a = 1, widthad_a = 1, numwords_a = 0, width_b = 1, widthad_b = 1, numwords_b = 0,
  parameter address_reg_b = "", rdcontrol_reg_b = "", outdata_reg_b = "", read_during_write_mode_mixed_ports = ""
) (
  input clock0, wren_a, rden_b,
  input [widthad_a - 1:0] address_a,
  input [width_a - 1:0] data_a,
  input [widthad_b - 1:0] address_b,
  output reg [width_b - 1:0] q_b
);
  reg [width_a - 1:0] words [0:numwords_a - 1];
  always @(posedge clock0) begin
    if (wren_a) words[address_a] <= data_a;
    if (rden_b) q_b <= wren_a && address_a == address_b ? 'bx : words[address_b];
  end
endmodule
