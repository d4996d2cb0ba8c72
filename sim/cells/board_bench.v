// Clocks a board's top module, and stands at its serial pins. See NetlistPins in sim/boards.py.
// It reads a string of levels for serial_rx, one a cycle, and prints those of serial_tx.
module board_bench;
    localparam STDIN = 32'h8000_0000, STDOUT = 32'h8000_0001;
    reg clk = 0, serial_rx = 1;
    wire serial_tx;
    integer level, commands = STDIN;

    perceptron_board board (.clk(clk), .button(`RELEASED), .serial_rx(serial_rx), .serial_tx(serial_tx), .led());

    initial begin
        for (level = $fgetc(commands); level >= 0; level = $fgetc(commands))
            if (level == "\n") $fflush(STDOUT);
            else begin
                serial_rx = level[0];
                #1 $fwrite(STDOUT, "%b", serial_tx);
                clk = 1;
                #1 clk = 0;
            end
        $finish;
    end
endmodule
