// The datapath finishes each beat after a fixed number of clocks, and is ready once in each round.

always @* assert (proof_promise);
