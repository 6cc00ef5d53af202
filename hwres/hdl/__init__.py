"""The hardware, in Amaranth: datapaths built from schedules, the shell round them, and their Verilog."""
