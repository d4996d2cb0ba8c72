// Any legal AXI source: it offers whatever it likes, but keeps an offer up until it is taken,
// and is silent during reset. Proofs need no assumptions, since illegal traffic cannot be made.
module any_source #(parameter BITS = 1) (
    input clk, resetn, ready,
    input [BITS:0] whim,
    output valid,
    output [BITS-1:0] payload
);
    reg waiting = 0;
    reg [BITS-1:0] held = 0;
    assign valid = resetn && (waiting || whim[BITS]);
    assign payload = waiting ? held : whim[BITS-1:0];
    always @(posedge clk) begin
        waiting <= valid && !ready;
        held <= payload;
    end
endmodule
