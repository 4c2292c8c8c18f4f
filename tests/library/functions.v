module reverse_bits (input [31:0] word, output [31:0] reversed);
  genvar at;
  for (at = 0; at < 32; at = at + 1) assign reversed[at] = word[31 - at];
endmodule

module scale_pair (input clock, resetn, ivalid, output ovalid, input [63:0] pair, input [15:0] factors, output reg [63:0] scaled);
  reg [31:0] low, high;
  assign ovalid = 1;
  always @(posedge clock) if (resetn && ivalid) begin
    low <= pair[31:0] * factors[7:0];
    high <= pair[63:32] + factors[15:8];
    scaled <= {high, low};
  end
endmodule
