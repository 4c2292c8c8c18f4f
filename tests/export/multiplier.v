// Stands in for the ECP5's multiplier, in the one mode that Sluice uses. A pin that is left open makes the product unknown.
`define PINS(p) p``17, p``16, p``15, p``14, p``13, p``12, p``11, p``10, p``9, p``8, p``7, p``6, p``5, p``4, p``3, p``2, p``1, p``0
`define PRODUCT P35, P34, P33, P32, P31, P30, P29, P28, P27, P26, P25, P24, P23, P22, P21, P20, P19, P18, `PINS(P)
module MULT18X18D #(parameter REG_INPUTA_CLK = "NONE", REG_INPUTB_CLK = "NONE", REG_OUTPUT_CLK = "NONE") (
  input CLK0, CE0, RST0, SIGNEDA, SIGNEDB, SOURCEA, SOURCEB, `PINS(A), `PINS(B), `PINS(C),
  output `PRODUCT
);
  reg signed [18:0] a, b;
  reg [35:0] product;
  initial if ({REG_INPUTA_CLK, REG_INPUTB_CLK, REG_OUTPUT_CLK} != {3{"CLK0"}}) $fatal(1, "FAIL: another mode");
  always @(posedge CLK0) begin
    a <= {SIGNEDA & A17, `PINS(A)};
    b <= {SIGNEDB & B17, `PINS(B)};
    product <= a * b;
  end
  assign {`PRODUCT} = {CE0, RST0, SOURCEA, SOURCEB} === 4'b1000 ? product : 36'bx;
endmodule
