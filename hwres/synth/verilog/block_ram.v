// Simulation model of a block RAM of nine-bit bytes, with two ports on one clock.
// An address counts data bits. A port of 1, 2 or 4 bits never sees the ninth bit of a byte.
module hwres_block_ram #(
  parameter BYTES = 2048,
  parameter [9*BYTES-1:0] INIT = 0,
  parameter READ_A = 0, WRITE_A = 0, READ_B = 0, WRITE_B = 0,  // widths
  parameter MODE_A = 0, MODE_B = 0,  // while writing, a port shows: 0 what it did, 1 the old word, 2 the new
  parameter [71:0] START_A = 0, START_B = 0, RESET_A = 0, RESET_B = 0
) (
  input clock, enable_a, enable_b, reset_a, reset_b,
  input [15:0] address_a, address_b,
  input [7:0] write_a, write_b,  // one for each byte
  input [71:0] in_a, in_b,
  output reg [71:0] out_a = START_A, out_b = START_B
);
  reg [8:0] memory [0:BYTES-1];
  reg [9*BYTES-1:0] contents = INIT;
  integer k;
  initial for (k = 0; k < BYTES; k = k + 1) memory[k] = contents[9*k +: 9];

  function [71:0] read(input [15:0] address, input integer width);
    integer n;
    begin
      read = 0;
      if (width >= 9)
        for (n = 0; n < width / 9; n = n + 1) read[9*n +: 9] = memory[(address[15:3] & -(width / 9)) + n];
      else if (width > 0)
        read = (memory[address[15:3]] >> (address[2:0] & -width)) & ((1 << width) - 1);
    end
  endfunction

  task write(input [15:0] address, input integer width, input [7:0] bytes, input [71:0] data);
    integer n;
    if (width >= 9) begin
      for (n = 0; n < width / 9; n = n + 1)
        if (bytes[n]) memory[(address[15:3] & -(width / 9)) + n] = data[9*n +: 9];
    end else if (bytes[0])
      for (n = 0; n < width; n = n + 1) memory[address[15:3]][(address[2:0] & -width) + n] = data[n];
  endtask

  wire writes_a = enable_a && WRITE_A > 0 && write_a != 0, writes_b = enable_b && WRITE_B > 0 && write_b != 0;
  always @(posedge clock) begin
    if (enable_a && (!writes_a || MODE_A == 1)) out_a <= read(address_a, READ_A);
    if (enable_b && (!writes_b || MODE_B == 1)) out_b <= read(address_b, READ_B);
    if (writes_a) write(address_a, WRITE_A, write_a, in_a);
    if (writes_b) write(address_b, WRITE_B, write_b, in_b);
    if (writes_a && MODE_A == 2) out_a <= read(address_a, READ_A);
    if (writes_b && MODE_B == 2) out_b <= read(address_b, READ_B);
    if (reset_a) out_a <= RESET_A;
    if (reset_b) out_b <= RESET_B;
  end
endmodule
