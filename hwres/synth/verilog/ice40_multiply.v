// Yosys mapping of a multiplication of up to 18 by 18 bits to one SB_MAC16, which has 16 by 16.
// The block takes the upper bits of both operands, and the one or two below are added in the fabric.
// Left to itself, Yosys would spend three of the chip's eight blocks on it.
(* techmap_celltype = "$mul" *)
module multiply (A, B, Y);
  parameter A_SIGNED = 0, B_SIGNED = 0, A_WIDTH = 1, B_WIDTH = 1, Y_WIDTH = 1;
  input [A_WIDTH-1:0] A;
  input [B_WIDTH-1:0] B;
  output [Y_WIDTH-1:0] Y;

  localparam A_LOW = A_WIDTH > 16 ? A_WIDTH - 16 : 0, B_LOW = B_WIDTH > 16 ? B_WIDTH - 16 : 0;
  wire _TECHMAP_FAIL_ = A_WIDTH < 2 || B_WIDTH < 2 || A_LOW > 2 || B_LOW > 2;

  wire signed [18:0] a = {{19{A_SIGNED && A[A_WIDTH-1]}}, A};
  wire signed [18:0] b = {{19{B_SIGNED && B[B_WIDTH-1]}}, B};
  wire signed [16:0] a_high = a >>> A_LOW, b_high = b >>> B_LOW;
  wire [31:0] product;
  \$__MUL16X16 #(.A_SIGNED(A_SIGNED), .B_SIGNED(B_SIGNED)) block (.A(a_high[15:0]), .B(b_high[15:0]), .Y(product));

  wire signed [32:0] high = {A_SIGNED && product[31], product};
  generate
    if (A_LOW + B_LOW == 0)
      assign Y = high;
    else begin
      wire signed [18:0] a0 = b & {19{A_LOW > 0 && a[0]}}, a1 = b & {19{A_LOW > 1 && a[1]}};
      wire signed [16:0] b0 = a_high & {17{B_LOW > 0 && b[0]}}, b1 = a_high & {17{B_LOW > 1 && b[1]}};
      wire signed [20:0] by_a = a0 + (a1 <<< 1);
      wire signed [18:0] by_b = b0 + (b1 <<< 1);
      wire signed [21:0] low = by_a + (by_b <<< A_LOW);
      assign Y = (high <<< (A_LOW + B_LOW)) + low;
    end
  endgenerate
endmodule
