// The AXI4-Lite port.

wire proof_writes = s_axil_awvalid && s_axil_awready;
wire proof_reads = s_axil_arvalid && s_axil_arready;
reg proof_owes_write = 0, proof_owes_read = 0;
reg [4:0] proof_waited = 0;  // for AW, W, B, AR and R: offered in the last clock, and not taken
reg [35:0] proof_answer = 0;
reg [$clog2(`CYCLES_PER_BEAT + 10)-1:0] proof_unanswered = 0;  // clocks
wire [4:0] proof_valid = {s_axil_awvalid, s_axil_wvalid, s_axil_bvalid, s_axil_arvalid, s_axil_rvalid};
wire [4:0] proof_ready = {s_axil_awready, s_axil_wready, s_axil_bready, s_axil_arready, s_axil_rready};
wire [4:0] proof_withdrawn = proof_waited & ~proof_valid;
wire proof_serving = !registers_idle && !registers_taking;
always @(posedge aclk) begin
  proof_owes_write <= aresetn && (proof_writes || proof_owes_write && !(s_axil_bvalid && s_axil_bready));
  proof_owes_read <= aresetn && (proof_reads || proof_owes_read && !(s_axil_rvalid && s_axil_rready));
  proof_waited <= {5{aresetn}} & proof_valid & ~proof_ready;
  proof_answer <= {s_axil_bresp, s_axil_rresp, s_axil_rdata};
  proof_unanswered <= aresetn && proof_serving && !registers_answering ? proof_unanswered + 1 : 0;
end

always @* begin
  assume (proof_promise);
  // The one assumption: the manager does not withdraw a request.
  assume ((proof_withdrawn & 5'b11010) == 0);

  // An answer stays, unchanged, until it is taken.
  assert ((proof_withdrawn & 5'b00101) == 0);
  if (proof_waited[2]) assert (s_axil_bresp == proof_answer[35:34]);
  if (proof_waited[0]) assert ({s_axil_rresp, s_axil_rdata} == proof_answer[33:0]);
  // Each access gets one answer, of its own kind, within a bounded time.
  if (s_axil_bvalid) assert (proof_owes_write);
  if (s_axil_rvalid) assert (proof_owes_read);
  assert (proof_owes_write == (proof_serving && registers_writing));
  assert (proof_owes_read == (proof_serving && !registers_writing));
  assert (proof_unanswered <= `CYCLES_PER_BEAT + 8);
  // An address and its data are taken together, and only when they are offered.
  assert (s_axil_awready == s_axil_wready);
  if (s_axil_awready) assert (proof_waited[4:3] == 2'b11);
  if (s_axil_arready) assert (proof_waited[1]);
  assert ($onehot({registers_idle, registers_taking, registers_decoding, registers_acting,
                   registers_settling, registers_answering}));
end
