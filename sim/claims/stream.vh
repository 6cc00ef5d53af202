// The input stream and one output stream, which is called `OUT here.

reg proof_running = 0, proof_ever_stalled = 0;
always @(posedge aclk) begin
  proof_running <= aresetn;
  proof_ever_stalled <= aresetn && (proof_ever_stalled || `A_SINK_STALLS);
end
wire [`SLOT_BITS+$clog2(`LATENCY):0] proof_under_way = $countones(proof_flight[`LATENCY-3:0]);

wire `OUT_given = `OUT_tvalid && `OUT_tready;
reg [`SLOT_BITS+1:0] `OUT_owed = 0;  // beats taken and not yet given
reg `OUT_stalled = 0;
reg [`OUT_BITS:0] `OUT_offered = 0;
always @(posedge aclk) begin
  `OUT_owed <= aresetn ? `OUT_owed + proof_taken - `OUT_given : 0;
  `OUT_stalled <= aresetn && `OUT_tvalid && !`OUT_tready;
  `OUT_offered <= {`OUT_tlast, `OUT_tdata};
end

// One beat, chosen freely, is followed from the input to the output.
(* anyseq *) wire `OUT_choose;
reg `OUT_following = 0, `OUT_its_last = 0;
reg [`SLOT_BITS+1:0] `OUT_ahead = 0;  // beats that must leave before it
always @(posedge aclk)
  if (!aresetn) `OUT_following <= 0;
  else if (!`OUT_following) begin
    `OUT_following <= proof_taken && `OUT_choose;
    `OUT_its_last <= s_axis_tlast;
    `OUT_ahead <= `OUT_owed - `OUT_given;
  end else if (`OUT_given) begin
    `OUT_following <= `OUT_ahead != 0;
    `OUT_ahead <= `OUT_ahead - 1;
  end

wire [`SLOT_BITS-1:0] `OUT_its_slot = `OUT_queue_oldest + `OUT_ahead - `OUT_tvalid;
wire [`SLOT_BITS-1:0] `OUT_free_slot = `OUT_queue_oldest + `OUT_queue_reserved;
wire `OUT_its_turn = `OUT_tvalid && `OUT_ahead == 0;

always @* begin
  // The input is ready exactly when the datapath is and every queue has room.
  assert (s_axis_tready == (ready && `ALL_HAVE_ROOM));
  assume (proof_promise);
  // A stalled beat stays, unchanged.
  if (`OUT_stalled) assert (`OUT_tvalid && {`OUT_tlast, `OUT_tdata} == `OUT_offered);
  // No beat is lost or made up: each that is owed is offered, finished or under way.
  assert (`OUT_owed == `OUT_queue_reserved + `OUT_tvalid);
  assert (`OUT_queue_reserved == `OUT_queue_finished + proof_under_way);
  // The queue never overflows, and a finished beat waits for nothing but the sink.
  assert (`OUT_queue_reserved + `OUT_queue_room <= `SLOTS);
  assert (`OUT_queue_waiting == (`OUT_queue_finished != 0));
  // Beats leave in order, each with its own TLAST, and each result goes to its own beat's slot.
  assert (`OUT_queue_part0_newest == `OUT_free_slot);
`ifdef PROVING_m_axis
  assert (m_axis_queue_part1_newest == m_axis_queue_oldest + m_axis_queue_finished[`SLOT_BITS-1:0]);
`endif
  if (`OUT_following) begin
    assert (`OUT_ahead < `OUT_owed);
    assert (`OUT_its_last == (`OUT_its_turn ? `OUT_tlast : `OUT_queue_part0[`OUT_its_slot][0]));
  end
  // While no sink has stalled, each beat leaves exactly LATENCY clocks after it came. At one
  // beat per clock, this stream then never holds the input up.
  if (!proof_ever_stalled) begin
    assert (`OUT_tvalid == proof_flight[`LATENCY-1]);
    assert (`OUT_queue_finished == proof_flight[`LATENCY-2]);
    if (`CYCLES_PER_BEAT == 1 && proof_running) assert (`OUT_queue_room);
  end
end
