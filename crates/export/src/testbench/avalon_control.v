  always @(tick) clock = tick;
  always @(negedge tick) reset <= is_reset;

  task write_register(input [31:0] address, input [31:0] word);
    begin
      repeat (2) @(negedge tick);
      csr_address = address;
      csr_writedata = word;
      csr_write = 1;
      @(negedge tick) csr_write = 0;
    end
  endtask

  task read_register(input [31:0] address, output [31:0] word);
    begin
      @(negedge tick) csr_address = address;
      csr_read = 1;
      @(negedge tick) csr_read = 0;
      word = csr_readdata;
    end
  endtask
