  always @(tick) aclk = tick;
  always @(negedge tick) aresetn <= !is_reset;

  // What is seen between two rising edges is taken at the second.
  task write_register(input [31:0] address, input [31:0] word);
    begin
      repeat (2) @(negedge tick);
      s_axi_control_awaddr = 4 * address;
      s_axi_control_wdata = word;
      s_axi_control_wstrb = 15;
      {s_axi_control_awvalid, s_axi_control_wvalid, s_axi_control_bready} = 3'b111;
      while (!(s_axi_control_awready && s_axi_control_wready)) @(negedge tick);
      @(negedge tick) {s_axi_control_awvalid, s_axi_control_wvalid} = 0;
      while (!s_axi_control_bvalid) @(negedge tick);
    end
  endtask

  task read_register(input [31:0] address, output [31:0] word);
    begin
      @(negedge tick) s_axi_control_araddr = 4 * address;
      {s_axi_control_arvalid, s_axi_control_rready} = 2'b11;
      while (!s_axi_control_arready) @(negedge tick);
      @(negedge tick) s_axi_control_arvalid = 0;
      while (!s_axi_control_rvalid) @(negedge tick);
      word = s_axi_control_rdata;
    end
  endtask
