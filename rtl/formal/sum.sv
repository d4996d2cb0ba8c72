// The sum that the core decides on equals bias + sum(weight * input) worked out with bits to spare,
// so it never wraps. Weights and inputs are cut loose, so this holds for all their values.
module sum (input aclk, input [`WHIM_BITS-1:0] whim, output failed, covered);
    localparam LANES = `LANES, X = `X_BITS, W = `W_BITS, DEPTH = `SUM_CYCLES;
    `INNER_WIRES
    `include "bench.svh"
    wire [LANES*W-1:0] weights = {`WEIGHTS};
    wire [LANES*X-1:0] inputs = {`INPUTS};

    reg signed [W+X+LANES:0] exact, line[1:DEPTH];
    reg [DEPTH:0] age = 0;
    always @* begin
        exact = $signed(bias_0_0) <<< `X_FRACTION;
        for (integer i = 0; i < LANES; i++) exact = exact + $signed(weights[i*W +: W]) * $signed(inputs[i*X +: X]);
    end
    always @(posedge aclk) begin
        age <= {age, 1'b1};
        line[1] <= exact;
        for (integer i = 2; i <= DEPTH; i++) line[i] <= line[i-1];
    end
    wire refused = bad_stages >> $bits(bad_stages) - 1;  // a bad packet's sum is replaced by zero
    assign failed = age[DEPTH] && !refused && $signed(z_0) != $signed(line[DEPTH]);
    assign covered = age[DEPTH] && commit && $signed(z_0) < 0;
endmodule
