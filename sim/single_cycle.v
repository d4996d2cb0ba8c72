// The plain way to build a learning perceptron: sum, compare and update in one cycle, with no bus.
// It is the design that fast30 is compared with, and by default has its sizes. The learning rate is 1.
`default_nettype none
module single_cycle #(
    parameter INPUTS = 30,
    parameter X_BITS = 8,
    parameter WEIGHT_BITS = 16,  // more than X_BITS
    parameter FRACTION = 5,      // the fractional bits of inputs and of weights
    parameter Z_BITS = 28        // enough for any sum
) (
    input  wire                     aclk,
    input  wire                     aresetn,
    input  wire [INPUTS*X_BITS-1:0] x,
    input  wire                     label,
    input  wire                     learn,
    output reg  signed [Z_BITS-1:0] z,     // on the weights before this exemplar's update
    output wire                     fire
);
    // The bias is one more weight, whose input is always 1.
    localparam [X_BITS-1:0] ONE = 1 << FRACTION;
    wire [(INPUTS+1)*X_BITS-1:0] inputs = {ONE, x};
    reg [(INPUTS+1)*WEIGHT_BITS-1:0] weights;

    integer n;
    always @* begin
        z = 0;
        for (n = 0; n <= INPUTS; n = n + 1)
            z = z + $signed(weights[n*WEIGHT_BITS +: WEIGHT_BITS]) * $signed(inputs[n*X_BITS +: X_BITS]);
    end
    assign fire = z >= 0;
    wire mistaken = learn && fire != label;

    // A step's direction follows from the label alone, so only the enable waits for the sum.
    genvar i;
    generate for (i = 0; i <= INPUTS; i = i + 1) begin : each_weight
        wire signed [WEIGHT_BITS:0] old = $signed(weights[i*WEIGHT_BITS +: WEIGHT_BITS]);
        wire signed [WEIGHT_BITS:0] step = $signed(inputs[i*X_BITS +: X_BITS]);
        wire [WEIGHT_BITS:0] moved = old + (label ? step : -step);
        wire negative = moved[WEIGHT_BITS];
        wire fits = negative == moved[WEIGHT_BITS-1];
        wire [WEIGHT_BITS-1:0] limit = {negative, {WEIGHT_BITS-1{~negative}}};
        always @(posedge aclk)
            if (!aresetn) weights[i*WEIGHT_BITS +: WEIGHT_BITS] <= 0;
            else if (mistaken) weights[i*WEIGHT_BITS +: WEIGHT_BITS] <= fits ? moved[WEIGHT_BITS-1:0] : limit;
    end endgenerate
endmodule
`default_nettype wire
