  reg tick = 0, is_reset = 1;
  always #5 tick = !tick;

  integer seed = 1;
  function stalls(input unused);
    stalls = ($random(seed) & 3) == 0;
  endfunction

  // A burst may read past the last buffer.
  reg [7:0] memory [0:PORTS * SPAN - 1];
  function [8 * WORD_BYTES - 1:0] fetch(input integer bank, input [63:0] address);
    integer at;
    for (at = 0; at < WORD_BYTES; at = at + 1)
      fetch[8 * at +: 8] = address < SPAN ? memory[bank * SPAN + address + at] : 8'd0;
  endfunction

  task store(input integer bank, input [63:0] address, input [8 * WORD_BYTES - 1:0] word, input [WORD_BYTES - 1:0] enables);
    integer at;
    for (at = 0; at < WORD_BYTES; at = at + 1) if (enables[at]) begin
      if (address >= SPAN) $fatal(1, "FAIL: a write to %0h of bank %0d, which is past every buffer", address, bank);
      memory[bank * SPAN + address + at] = word[8 * at +: 8];
    end
  endtask
