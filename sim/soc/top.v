// A clock for the SoC that sim/soc.py makes.
`timescale 1ns / 1ps
module top;
    reg clock = 0;
    always #10 clock = ~clock;
    sim soc (.sys_clk(clock));
endmodule
