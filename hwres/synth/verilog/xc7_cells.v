// Simulation models of the 7-series block RAMs, in the modes in which Yosys uses them.
// The two differ in LANES, the bytes of one port. In the widest mode both ports' pins form one word.
`define HWRES_RAMB(LANES) \
  parameter RAM_MODE = "TDP", WRITE_MODE_A = "WRITE_FIRST", WRITE_MODE_B = "WRITE_FIRST"; \
  parameter READ_WIDTH_A = 0, READ_WIDTH_B = 0, WRITE_WIDTH_A = 0, WRITE_WIDTH_B = 0; \
  parameter DOA_REG = 0, DOB_REG = 0, RAM_EXTENSION_A = "NONE", RAM_EXTENSION_B = "NONE"; \
  parameter [9*LANES-1:0] INIT_A = 0, INIT_B = 0, SRVAL_A = 0, SRVAL_B = 0; \
  localparam JOINED = READ_WIDTH_A == 18 * LANES; \
  function [9216*LANES-1:0] contents(input [8192*LANES-1:0] data, input [1024*LANES-1:0] parity); \
    integer k; \
    for (k = 0; k < 1024 * LANES; k = k + 1) contents[9*k +: 9] = {parity[k], data[8*k +: 8]}; \
  endfunction \
  function [9*LANES-1:0] bytes(input [9*LANES-1:0] word, input integer width); \
    integer k; \
    begin \
      bytes = width < 9 ? word : 0; \
      for (k = 0; k < LANES && k < width / 9; k = k + 1) \
        bytes[9*k +: 9] = {word[8 * (width > 9 * LANES ? LANES : width / 9) + k], word[8*k +: 8]}; \
    end \
  endfunction \
  wire [9*LANES-1:0] in_a = bytes({DIPADIP, DIADI}, 9 * LANES), in_b = bytes({DIPBDIP, DIBDI}, 9 * LANES); \
  wire [71:0] data_a = in_a, data_b = WRITE_WIDTH_B == 18 * LANES ? {in_b, in_a} : in_b; \
  wire [71:0] out_a, out_b; \
  wire [15:0] address_a = ADDRARDADDR % (8192 * LANES), address_b = ADDRBWRADDR % (8192 * LANES); \
  wire [7:0] write_a = WEA, write_b = WEBWE; \
  hwres_block_ram #( \
    .BYTES(1024 * LANES), .INIT(contents(DATA, PARITY)), \
    .READ_A(READ_WIDTH_A), .WRITE_A(WRITE_WIDTH_A), .READ_B(READ_WIDTH_B), .WRITE_B(WRITE_WIDTH_B), \
    .MODE_A(WRITE_MODE_A == "NO_CHANGE" ? 0 : WRITE_MODE_A == "READ_FIRST" ? 1 : 2), \
    .MODE_B(WRITE_MODE_B == "NO_CHANGE" ? 0 : WRITE_MODE_B == "READ_FIRST" ? 1 : 2), \
    .START_A({bytes(INIT_B, READ_WIDTH_A), bytes(INIT_A, READ_WIDTH_A)}), \
    .RESET_A({bytes(SRVAL_B, READ_WIDTH_A), bytes(SRVAL_A, READ_WIDTH_A)}), \
    .START_B(bytes(INIT_B, READ_WIDTH_B)), .RESET_B(bytes(SRVAL_B, READ_WIDTH_B)) \
  ) ram ( \
    CLKARDCLK | CLKBWRCLK, ENARDEN, ENBWREN, ENARDEN & RSTRAMARSTRAM, ENBWREN & RSTRAMB, \
    address_a, address_b, write_a, write_b, data_a, data_b, out_a, out_b \
  ); \
  wire [9*LANES-1:0] upper = JOINED ? out_a >> 9 * LANES : out_b; \
  genvar n; \
  for (n = 0; n < LANES; n = n + 1) begin : byte_lanes \
    assign {DOPADOP[n], DOADO[8*n +: 8]} = out_a[9*n +: 9]; \
    assign {DOPBDOP[n], DOBDO[8*n +: 8]} = upper[9*n +: 9]; \
  end

module RAMB18E1 (
  input CLKARDCLK, CLKBWRCLK, ENARDEN, ENBWREN, REGCEAREGCE, REGCEB,
  input RSTRAMARSTRAM, RSTRAMB, RSTREGARSTREG, RSTREGB,
  input [13:0] ADDRARDADDR, ADDRBWRADDR,
  input [1:0] WEA, DIPADIP, DIPBDIP,
  input [3:0] WEBWE,
  input [15:0] DIADI, DIBDI,
  output [15:0] DOADO, DOBDO,
  output [1:0] DOPADOP, DOPBDOP
);
  parameter [255:0]
    INIT_3F = 0, INIT_3E = 0, INIT_3D = 0, INIT_3C = 0, INIT_3B = 0, INIT_3A = 0, INIT_39 = 0, INIT_38 = 0,
    INIT_37 = 0, INIT_36 = 0, INIT_35 = 0, INIT_34 = 0, INIT_33 = 0, INIT_32 = 0, INIT_31 = 0, INIT_30 = 0,
    INIT_2F = 0, INIT_2E = 0, INIT_2D = 0, INIT_2C = 0, INIT_2B = 0, INIT_2A = 0, INIT_29 = 0, INIT_28 = 0,
    INIT_27 = 0, INIT_26 = 0, INIT_25 = 0, INIT_24 = 0, INIT_23 = 0, INIT_22 = 0, INIT_21 = 0, INIT_20 = 0,
    INIT_1F = 0, INIT_1E = 0, INIT_1D = 0, INIT_1C = 0, INIT_1B = 0, INIT_1A = 0, INIT_19 = 0, INIT_18 = 0,
    INIT_17 = 0, INIT_16 = 0, INIT_15 = 0, INIT_14 = 0, INIT_13 = 0, INIT_12 = 0, INIT_11 = 0, INIT_10 = 0,
    INIT_0F = 0, INIT_0E = 0, INIT_0D = 0, INIT_0C = 0, INIT_0B = 0, INIT_0A = 0, INIT_09 = 0, INIT_08 = 0,
    INIT_07 = 0, INIT_06 = 0, INIT_05 = 0, INIT_04 = 0, INIT_03 = 0, INIT_02 = 0, INIT_01 = 0, INIT_00 = 0,
    INITP_07 = 0, INITP_06 = 0, INITP_05 = 0, INITP_04 = 0, INITP_03 = 0, INITP_02 = 0, INITP_01 = 0,
    INITP_00 = 0;
  localparam [16383:0] DATA = {
    INIT_3F, INIT_3E, INIT_3D, INIT_3C, INIT_3B, INIT_3A, INIT_39, INIT_38, INIT_37, INIT_36, INIT_35,
    INIT_34, INIT_33, INIT_32, INIT_31, INIT_30, INIT_2F, INIT_2E, INIT_2D, INIT_2C, INIT_2B, INIT_2A,
    INIT_29, INIT_28, INIT_27, INIT_26, INIT_25, INIT_24, INIT_23, INIT_22, INIT_21, INIT_20, INIT_1F,
    INIT_1E, INIT_1D, INIT_1C, INIT_1B, INIT_1A, INIT_19, INIT_18, INIT_17, INIT_16, INIT_15, INIT_14,
    INIT_13, INIT_12, INIT_11, INIT_10, INIT_0F, INIT_0E, INIT_0D, INIT_0C, INIT_0B, INIT_0A, INIT_09,
    INIT_08, INIT_07, INIT_06, INIT_05, INIT_04, INIT_03, INIT_02, INIT_01, INIT_00};
  localparam [2047:0] PARITY = {
    INITP_07, INITP_06, INITP_05, INITP_04, INITP_03, INITP_02, INITP_01, INITP_00};
  `HWRES_RAMB(2)
endmodule

module RAMB36E1 (
  input CLKARDCLK, CLKBWRCLK, ENARDEN, ENBWREN, REGCEAREGCE, REGCEB,
  input RSTRAMARSTRAM, RSTRAMB, RSTREGARSTREG, RSTREGB,
  input [15:0] ADDRARDADDR, ADDRBWRADDR,
  input [3:0] WEA, DIPADIP, DIPBDIP,
  input [7:0] WEBWE,
  input [31:0] DIADI, DIBDI,
  output [31:0] DOADO, DOBDO,
  output [3:0] DOPADOP, DOPBDOP
);
  parameter [255:0]
    INIT_7F = 0, INIT_7E = 0, INIT_7D = 0, INIT_7C = 0, INIT_7B = 0, INIT_7A = 0, INIT_79 = 0, INIT_78 = 0,
    INIT_77 = 0, INIT_76 = 0, INIT_75 = 0, INIT_74 = 0, INIT_73 = 0, INIT_72 = 0, INIT_71 = 0, INIT_70 = 0,
    INIT_6F = 0, INIT_6E = 0, INIT_6D = 0, INIT_6C = 0, INIT_6B = 0, INIT_6A = 0, INIT_69 = 0, INIT_68 = 0,
    INIT_67 = 0, INIT_66 = 0, INIT_65 = 0, INIT_64 = 0, INIT_63 = 0, INIT_62 = 0, INIT_61 = 0, INIT_60 = 0,
    INIT_5F = 0, INIT_5E = 0, INIT_5D = 0, INIT_5C = 0, INIT_5B = 0, INIT_5A = 0, INIT_59 = 0, INIT_58 = 0,
    INIT_57 = 0, INIT_56 = 0, INIT_55 = 0, INIT_54 = 0, INIT_53 = 0, INIT_52 = 0, INIT_51 = 0, INIT_50 = 0,
    INIT_4F = 0, INIT_4E = 0, INIT_4D = 0, INIT_4C = 0, INIT_4B = 0, INIT_4A = 0, INIT_49 = 0, INIT_48 = 0,
    INIT_47 = 0, INIT_46 = 0, INIT_45 = 0, INIT_44 = 0, INIT_43 = 0, INIT_42 = 0, INIT_41 = 0, INIT_40 = 0,
    INIT_3F = 0, INIT_3E = 0, INIT_3D = 0, INIT_3C = 0, INIT_3B = 0, INIT_3A = 0, INIT_39 = 0, INIT_38 = 0,
    INIT_37 = 0, INIT_36 = 0, INIT_35 = 0, INIT_34 = 0, INIT_33 = 0, INIT_32 = 0, INIT_31 = 0, INIT_30 = 0,
    INIT_2F = 0, INIT_2E = 0, INIT_2D = 0, INIT_2C = 0, INIT_2B = 0, INIT_2A = 0, INIT_29 = 0, INIT_28 = 0,
    INIT_27 = 0, INIT_26 = 0, INIT_25 = 0, INIT_24 = 0, INIT_23 = 0, INIT_22 = 0, INIT_21 = 0, INIT_20 = 0,
    INIT_1F = 0, INIT_1E = 0, INIT_1D = 0, INIT_1C = 0, INIT_1B = 0, INIT_1A = 0, INIT_19 = 0, INIT_18 = 0,
    INIT_17 = 0, INIT_16 = 0, INIT_15 = 0, INIT_14 = 0, INIT_13 = 0, INIT_12 = 0, INIT_11 = 0, INIT_10 = 0,
    INIT_0F = 0, INIT_0E = 0, INIT_0D = 0, INIT_0C = 0, INIT_0B = 0, INIT_0A = 0, INIT_09 = 0, INIT_08 = 0,
    INIT_07 = 0, INIT_06 = 0, INIT_05 = 0, INIT_04 = 0, INIT_03 = 0, INIT_02 = 0, INIT_01 = 0, INIT_00 = 0,
    INITP_0F = 0, INITP_0E = 0, INITP_0D = 0, INITP_0C = 0, INITP_0B = 0, INITP_0A = 0, INITP_09 = 0,
    INITP_08 = 0, INITP_07 = 0, INITP_06 = 0, INITP_05 = 0, INITP_04 = 0, INITP_03 = 0, INITP_02 = 0,
    INITP_01 = 0, INITP_00 = 0;
  localparam [32767:0] DATA = {
    INIT_7F, INIT_7E, INIT_7D, INIT_7C, INIT_7B, INIT_7A, INIT_79, INIT_78, INIT_77, INIT_76, INIT_75,
    INIT_74, INIT_73, INIT_72, INIT_71, INIT_70, INIT_6F, INIT_6E, INIT_6D, INIT_6C, INIT_6B, INIT_6A,
    INIT_69, INIT_68, INIT_67, INIT_66, INIT_65, INIT_64, INIT_63, INIT_62, INIT_61, INIT_60, INIT_5F,
    INIT_5E, INIT_5D, INIT_5C, INIT_5B, INIT_5A, INIT_59, INIT_58, INIT_57, INIT_56, INIT_55, INIT_54,
    INIT_53, INIT_52, INIT_51, INIT_50, INIT_4F, INIT_4E, INIT_4D, INIT_4C, INIT_4B, INIT_4A, INIT_49,
    INIT_48, INIT_47, INIT_46, INIT_45, INIT_44, INIT_43, INIT_42, INIT_41, INIT_40, INIT_3F, INIT_3E,
    INIT_3D, INIT_3C, INIT_3B, INIT_3A, INIT_39, INIT_38, INIT_37, INIT_36, INIT_35, INIT_34, INIT_33,
    INIT_32, INIT_31, INIT_30, INIT_2F, INIT_2E, INIT_2D, INIT_2C, INIT_2B, INIT_2A, INIT_29, INIT_28,
    INIT_27, INIT_26, INIT_25, INIT_24, INIT_23, INIT_22, INIT_21, INIT_20, INIT_1F, INIT_1E, INIT_1D,
    INIT_1C, INIT_1B, INIT_1A, INIT_19, INIT_18, INIT_17, INIT_16, INIT_15, INIT_14, INIT_13, INIT_12,
    INIT_11, INIT_10, INIT_0F, INIT_0E, INIT_0D, INIT_0C, INIT_0B, INIT_0A, INIT_09, INIT_08, INIT_07,
    INIT_06, INIT_05, INIT_04, INIT_03, INIT_02, INIT_01, INIT_00};
  localparam [4095:0] PARITY = {
    INITP_0F, INITP_0E, INITP_0D, INITP_0C, INITP_0B, INITP_0A, INITP_09, INITP_08, INITP_07, INITP_06,
    INITP_05, INITP_04, INITP_03, INITP_02, INITP_01, INITP_00};
  `HWRES_RAMB(4)
endmodule
