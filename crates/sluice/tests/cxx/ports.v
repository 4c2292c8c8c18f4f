// Drives two modules of components.cpp through their own ports, and prints what comes back.
module bench;
  reg clock = 0, resetn = 0;
  integer cycle = 0;
  always #1 clock = !clock;
  always @(posedge clock) begin
    cycle <= cycle + 1;
    resetn <= cycle >= 3;
    if (cycle == 900) $finish;
  end

  // 200 calls with no gap, then 200 against a caller that stalls.
  integer calls = 0, ends = 0, first_end = 0;
  wire start = resetn && calls < 400, stall = ends >= 200 && cycle % 3 != 0;
  wire busy, done;
  wire [31:0] total;
  accumulate accumulate (
      .clock(clock), .resetn(resetn), .start(start), .busy(busy), .done(done), .stall(stall),
      .\input (-12'd2), .clears(1'b0), .returndata(total));
  always @(posedge clock) if (resetn) begin
    if (start && !busy) calls <= calls + 1;
    if (done && !stall) begin
      ends <= ends + 1;
      if (ends == 0) first_end <= cycle;
      if (ends == 199) $display("200 calls in %0d cycles", cycle - first_end + 1);
      if (ends == 399) $display("total %0d", $signed(total));
    end
  end

  // One call, whose size comes two cycles after `ready`.
  reg [1:0] was_ready = 0;
  reg has_called = 0, has_sent = 0;
  wire sizes_valid = was_ready[1] && !has_sent, out_ready = cycle % 2 == 0;
  wire sizes_ready, out_valid, sop, eop, packet_busy;
  wire [15:0] out_data;
  packet packet (
      .clock(clock), .resetn(resetn), .start(resetn && !has_called), .busy(packet_busy), .done(), .stall(1'b0),
      .sizes_data(32'd3), .sizes_valid(sizes_valid), .sizes_ready(sizes_ready), .out_data(out_data),
      .out_valid(out_valid), .out_ready(out_ready), .out_startofpacket(sop), .out_endofpacket(eop));
  always @(posedge clock) if (resetn) begin
    was_ready <= {was_ready[0], sizes_ready};
    has_called <= has_called || !packet_busy;
    has_sent <= has_sent || sizes_valid;
    if (out_valid && out_ready) $display("%0d %0d %0d", out_data, sop, eop);
  end
endmodule
