// prove.py puts this, and then each of the other files in turn, inside the core's module. There the claims
// can name the core's own registers, whose invariants make them inductive.

wire proof_taken = s_axis_tvalid && s_axis_tready;
reg [`LATENCY-1:0] proof_flight = 0;  // bit k: a beat was taken k + 1 clocks ago
reg [$clog2(`CYCLES_PER_BEAT):0] proof_unready = 0;  // clocks since the datapath was ready
always @(posedge aclk) begin
  proof_flight <= aresetn ? {proof_flight, proof_taken} : 0;
  proof_unready <= aresetn && !ready ? proof_unready + 1 : 0;
end

// The datapath's promise: datapath.vh proves it, and the others build on it.
wire proof_promise = done == proof_flight[`LATENCY-3] && proof_unready + !ready < `CYCLES_PER_BEAT;
