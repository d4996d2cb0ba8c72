// In every lane, and for the bias, an update leaves the integer sum clamped to the weight's range.
// The decision to learn is cut loose, so this holds for any sequence of decisions.
module update (input aclk, input [`WHIM_BITS-1:0] whim, output failed, covered);
    localparam LANES = `LANES, X = `X_BITS, W = `W_BITS;
    localparam WIDE = W + X + $clog2(`BIAS_GAIN + 1) + 2;  // far more bits than the sum needs
    localparam signed [WIDE-1:0] GAIN = `GAIN, HIGH = (1 << W - 1) - 1, LOW = -HIGH - 1;
    `INNER_WIRES
    `include "bench.svh"
    wire [(LANES+1)*W-1:0] weights = {bias_0_0, `WEIGHTS};
    wire [LANES*X-1:0] inputs = {`INPUTS};

    wire [LANES:0] wrong;
    reg learnt = 0;
    always @(posedge aclk) learnt <= aresetn && writing && !overriding;
    for (genvar i = 0; i <= LANES; i++) begin : lane
        wire signed [WIDE-1:0] now = $signed(weights[i*W +: W]);
        wire signed [WIDE-1:0] step = i == LANES ? `BIAS_GAIN : GAIN * $signed(inputs[i%LANES*X +: X]);
        wire signed [WIDE-1:0] free = step_up_0 ? now + step : now - step;
        reg [W-1:0] due = 0;
        always @(posedge aclk) due <= free > HIGH ? HIGH : free < LOW ? LOW : free;
        assign wrong[i] = learnt && weights[i*W +: W] != due;
    end
    assign failed = |wrong;
    assign covered = learnt && weight_0_0 != 0;
endmodule
