// The ULX3S around its FPGA, for a simulator of whole cycles. `CLOCK_MHZ is defined before this.

// The PLL passes its input on, so `clock` is the kernels' clock and not the crystal's.
module ulx3s_bench (
  input wire clock,
  input wire reset,
  input wire serial_rx,
  output wire serial_tx,
  // 0, or the first of the SDRAM's rules that was broken.
  output wire [3:0] broken_rule
);
  wire [15:0] dq;
  wire [12:0] a;
  wire [1:0] ba, dm;
  wire sdram_clock, cke, cs_n, ras_n, cas_n, we_n;
  ulx3s fpga (
    .clk25(clock), .rst(reset), .serial_rx(serial_rx), .serial_tx(serial_tx), .user_led0(), .wifi_gpio0(),
    .sdram_clock(sdram_clock), .sdram_cke(cke), .sdram_cs_n(cs_n), .sdram_ras_n(ras_n), .sdram_cas_n(cas_n),
    .sdram_we_n(we_n), .sdram_ba(ba), .sdram_a(a), .sdram_dm(dm), .sdram_dq(dq)
  );
  sdram_chip chip (
    .clock(sdram_clock), .is_selected(cke && !cs_n && !reset), .command({ras_n, cas_n, we_n}),
    .ba(ba), .a(a), .dm(dm), .dq(dq), .broken_rule(broken_rule)
  );
endmodule

// A 256 Mb SDR SDRAM, 16 bits wide, with bursts of one word and no automatic precharge.
module sdram_chip (
  input wire clock,
  input wire is_selected,
  input wire [2:0] command,
  input wire [1:0] ba,
  input wire [12:0] a,
  input wire [1:0] dm,
  inout wire [15:0] dq,
  output reg [3:0] broken_rule = 0
);
  localparam SET_MODE = 0, REFRESH = 1, PRECHARGE = 2, ACTIVATE = 3, WRITE = 4, READ = 5, NOTHING = 7;
  // Times are in picoseconds.
  localparam [63:0] PERIOD = 1e6 / `CLOCK_MHZ + 1, POWER_UP = 100_000_000, LONGEST_UNREFRESHED = 2 * 7_812_500;
  localparam [63:0] T_RP = 20_000, T_RCD = 20_000, T_RAS = 44_000, T_WR = 15_000, T_RFC = 66_000;

  reg [15:0] words [0:(1 << 24) - 1];
  reg [12:0] rows [0:3];
  reg [63:0] activated [0:3], precharged [0:3], written [0:3];
  reg [63:0] now = 0, refreshed = 0;
  reg [3:0] is_open = 0;
  reg [2:0] latency = 0;
  reg [16:0] reply1 = 0, reply2 = 0, reply3 = 0;
  wire [16:0] reply = latency == 2 ? reply2 : reply3;
  wire [23:0] index = {ba, rows[ba], a[8:0]};
  assign dq = reply[16] ? reply[15:0] : 16'bz;

  task require(input holds, input [3:0] rule);
    if (!holds && broken_rule == 0) broken_rule <= rule;
  endtask

  integer bank;
  always @(posedge clock) begin
    now <= now + PERIOD;
    {reply3, reply2, reply1} <= {reply2, reply1, 17'd0};
    require(latency == 0 || now < refreshed + LONGEST_UNREFRESHED, 1);
    if (is_selected && command != NOTHING) begin
      require(now >= POWER_UP && now >= refreshed + T_RFC, 2);
      case (command)
        SET_MODE: begin
          require(refreshed != 0 && is_open == 0 && (a == 13'h20 || a == 13'h30), 3);
          latency <= a[6:4];
        end
        REFRESH: begin
          for (bank = 0; bank < 4; bank = bank + 1) require(!is_open[bank] && now >= precharged[bank] + T_RP, 4);
          refreshed <= now;
        end
        PRECHARGE: for (bank = 0; bank < 4; bank = bank + 1) if (a[10] || ba == bank[1:0]) begin
          require(!is_open[bank] || now >= activated[bank] + T_RAS && now >= written[bank] + T_WR, 5);
          is_open[bank] <= 0;
          precharged[bank] <= now;
        end
        ACTIVATE: begin
          require(latency != 0 && !is_open[ba] && now >= precharged[ba] + T_RP, 6);
          is_open[ba] <= 1;
          rows[ba] <= a;
          activated[ba] <= now;
        end
        READ, WRITE: begin
          require(is_open[ba] && now >= activated[ba] + T_RCD && !a[10], 7);
          if (command == READ) reply1 <= {1'b1, words[index]};
          else begin
            require(!reply[16], 8);
            words[index] <= {dm[1] ? words[index][15:8] : dq[15:8], dm[0] ? words[index][7:0] : dq[7:0]};
            written[ba] <= now;
          end
        end
        default: require(0, 9);
      endcase
    end
  end
endmodule

// The SDRAM's clock is a quarter of a cycle late on the board, and half a cycle here.
module EHXPLLL #(
  parameter CLKI_DIV = 1, CLKFB_DIV = 1, FEEDBK_PATH = "",
  parameter CLKOP_ENABLE = "", CLKOP_DIV = 1, CLKOP_CPHASE = 0, CLKOP_FPHASE = 0,
  parameter CLKOS_ENABLE = "", CLKOS_DIV = 1, CLKOS_CPHASE = 0, CLKOS_FPHASE = 0,
  parameter CLKOS2_ENABLE = "", CLKOS2_DIV = 1, CLKOS2_CPHASE = 0, CLKOS2_FPHASE = 0
) (input wire CLKI, RST, STDBY, output wire CLKOP, CLKOS, CLKOS2, LOCK);
  assign {CLKOP, CLKOS, CLKOS2, LOCK} = {CLKI, !CLKI, 1'b0, !RST};
endmodule

module FD1S3BX (input wire CK, PD, D, output reg Q = 1);
  always @(posedge CK or posedge PD) Q <= PD ? 1'b1 : D;
endmodule

module IFS1P3BX (input wire SCLK, PD, SP, D, output reg Q = 1);
  always @(posedge SCLK) if (SP) Q <= D;
endmodule

module OFS1P3BX (input wire SCLK, PD, SP, D, output reg Q = 1);
  always @(posedge SCLK) if (SP) Q <= D;
endmodule

// Right only for constant inputs, with which it forwards a clock.
module ODDRX1F (input wire SCLK, D0, D1, output wire Q);
  assign Q = SCLK ? D0 : D1;
endmodule

module BB (inout wire B, input wire I, T, output wire O);
  assign B = T ? 1'bz : I;
  assign O = B;
endmodule
