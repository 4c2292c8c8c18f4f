  reg [63:0] BUS_next_read = 0, BUS_next_write = 0;
  integer BUS_left = 0;
  reg BUS_is_writing = 0;
  always @(posedge aclk) if (!is_reset) begin
    if (BUS_rready || !BUS_rvalid) begin
      BUS_rvalid <= 0;
      if (BUS_left != 0 && !stalls(0)) begin
        BUS_rdata <= fetch(BANK, BUS_next_read);
        BUS_rlast <= BUS_left == 1;
        BUS_rvalid <= 1;
        BUS_next_read = BUS_next_read + WORD_BYTES;
        BUS_left = BUS_left - 1;
      end
    end
    if (BUS_arvalid && BUS_arready) begin
      BUS_next_read = BUS_araddr;
      BUS_left = BUS_arlen + 1;
    end
    if (BUS_bready) BUS_bvalid <= 0;
    if (BUS_awvalid && BUS_awready) begin
      BUS_next_write = BUS_awaddr;
      BUS_is_writing = 1;
    end
    if (BUS_wvalid && BUS_wready) begin
      store(BANK, BUS_next_write, BUS_wdata, BUS_wstrb);
      BUS_next_write = BUS_next_write + WORD_BYTES;
      BUS_is_writing = !BUS_wlast;
      BUS_bvalid <= BUS_wlast;
    end
    BUS_arready <= BUS_left == 0 && !stalls(0);
    BUS_awready <= !BUS_is_writing && !BUS_bvalid && !stalls(0);
    BUS_wready <= BUS_is_writing && !stalls(0);
  end
