// Yosys mapping of each addition to a carry chain of its own. Left to itself, Yosys would merge adders
// that follow each other into trees of full adders, which take twice the LUTs.
(* techmap_celltype = "$add $sub" *)
module carry_chain (A, B, Y);
  parameter A_SIGNED = 0, B_SIGNED = 0, A_WIDTH = 1, B_WIDTH = 1, Y_WIDTH = 1, _TECHMAP_CELLTYPE_ = "";
  input [A_WIDTH-1:0] A;
  input [B_WIDTH-1:0] B;
  output [Y_WIDTH-1:0] Y;

  localparam [0:0] SUBTRACTS = _TECHMAP_CELLTYPE_ == "$sub";
  wire [Y_WIDTH-1:0] differing, carries;
  \$alu #(.A_SIGNED(A_SIGNED), .B_SIGNED(B_SIGNED), .A_WIDTH(A_WIDTH), .B_WIDTH(B_WIDTH), .Y_WIDTH(Y_WIDTH))
    chain (.A(A), .B(B), .CI(SUBTRACTS), .BI(SUBTRACTS), .X(differing), .Y(Y), .CO(carries));
endmodule
