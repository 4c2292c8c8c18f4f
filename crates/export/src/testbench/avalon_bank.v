  reg [63:0] BUS_next = 0;
  integer BUS_left = 0, BUS_beat = 0;
  always @(posedge clock) if (!is_reset) begin
    BUS_readdatavalid <= 0;
    if (BUS_left != 0 && !stalls(0)) begin
      BUS_readdata <= fetch(BANK, BUS_next);
      BUS_readdatavalid <= 1;
      BUS_next = BUS_next + WORD_BYTES;
      BUS_left = BUS_left - 1;
    end
    if (BUS_read && !BUS_waitrequest) begin
      BUS_next = BUS_address;
      BUS_left = BUS_burstcount;
    end
    if (BUS_write && !BUS_waitrequest) begin
      store(BANK, BUS_address + BUS_beat * WORD_BYTES, BUS_writedata, BUS_byteenable);
      BUS_beat = (BUS_beat + 1) % BUS_burstcount;
    end
    BUS_waitrequest <= BUS_left != 0 || stalls(0);
  end
