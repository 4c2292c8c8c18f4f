  reg [63:0] cycle = 0;
  always @(posedge tick) begin
    cycle <= cycle + 1;
    if (cycle > MOST_CYCLES) $fatal(1, "FAIL: the kernels did not finish in %0d cycles", MOST_CYCLES);
  end

  localparam FILL = 1, WRITE = 2, AWAIT = 3, EXPECT = 4;
  reg [71:0] script [0:LINES - 1];
  reg [3:0] command, count;
  reg [31:0] address, word, status;
  integer line, at, checked = 0;
  initial begin
    if (!$value$plusargs("seed=%d", seed)) seed = 1;
    $readmemh(SCRIPT, script);
    for (at = 0; at < PORTS * SPAN; at = at + 1) memory[at] = 0;
    repeat (4) @(negedge tick);
    is_reset = 0;
    for (line = 0; line < LINES; line = line + 1) begin
      {command, count, address, word} = script[line];
      case (command)
        FILL: for (at = 0; at < count; at = at + 1) memory[address + at] = word[8 * at +: 8];
        WRITE: write_register(address, word);
        AWAIT: begin
          status = 0;
          while ((status & word) !== word) read_register(address, status);
        end
        EXPECT: for (at = 0; at < count; at = at + 1) begin
          if (memory[address + at] !== word[8 * at +: 8])
            $fatal(1, "FAIL: byte %0d of line %0d of the script is %h, not %h", at, line + 1, memory[address + at], word[8 * at +: 8]);
          checked = checked + 1;
        end
        default: $fatal(1, "FAIL: cannot read line %0d of %0s", line + 1, SCRIPT);
      endcase
    end
    $display("PASS: %0d bytes are as recorded, after %0d cycles", checked, cycle);
    $finish;
  end
