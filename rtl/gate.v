// Written by hwperceptron: gate, in Verilog-2005.
//
// Inputs    2 x u1/0, 2 lanes
// Units     1
// Weights   s4/0; after reset, zero
// Sum       z = b + sum(w[i] * x[i]), exact in s6/0; fires when z >= 0
// Learning  the rule rosenblatt, at rate 1.0 and with no margin after reset
// Update    w[i] += rate * x[i] and b += rate for a unit that steps up, -= for one that steps down; both saturate
// Packet    one frame: [6:0] label, [7] learn, [9:8] x[0..1]
// Result    one frame: [0] updated, [1] bad, [15:8] winner, [16] fire, [31:24] z
// Addresses ID=0x00, INPUTS=0x04, SHAPE=0x08, BANKS=0x0C, MAX_EVENTS=0x10, INPUT_FORMAT=0x14, WEIGHT_FORMAT=0x18,
//           RATE=0x1C, CONTROL=0x20 (from bit 0: freeze, use_margin, clear, hold, flush), STATUS=0x24 (from bit 0:
//           busy, clearing), ERRORS=0x28 (from bit 0: short, long, label, bank, index, order, access), MARGIN=0x2C,
//           EXEMPLARS=0x30, MISTAKES=0x34, UPDATES=0x38, SATURATIONS=0x3C, bias=0x100, weight=0x200 + 4*lane
//
// Its constants are for reading, not for changing. To make this file again:
//   hwperceptron export --name=gate --out=DIR --inputs=2 --units=1 --lanes=2 --input-format=u1/0 \
//       --weight-format=s4/0 --rate=1.0 --banks=1 --rule=rosenblatt --passes=1
//
// Signed values are two's complement; s8/5 has 8 bits, 5 of them fractional. In a vector of words, word 0 is lowest.
// Registers that have a reset also power up that way, unless NO_POWER_UP_VALUES is defined, as for an ASIC.

/* verilator lint_off DECLFILENAME */  // all the modules are in this one file
`default_nettype none
`ifdef NO_POWER_UP_VALUES
`define GATE_POWER_UP 0
`else
`define GATE_POWER_UP 1
`endif

module gate (
    input  wire         aclk,                     // everything is clocked by its rising edge
    input  wire         aresetn,                  // synchronous, active low
    // AXI4-Stream: exemplars in
    input  wire [15:0]  s_axis_tdata,
    input  wire         s_axis_tvalid,
    output wire         s_axis_tready,
    input  wire         s_axis_tlast,
    // AXI4-Stream: results out
    output wire [31:0]  m_axis_tdata,
    output wire         m_axis_tvalid,
    input  wire         m_axis_tready,
    output wire         m_axis_tlast,
    // AXI4-Lite: registers and weights
    input  wire [11:0]  s_axil_awaddr,
    input  wire         s_axil_awvalid,
    output wire         s_axil_awready,
    input  wire [31:0]  s_axil_wdata,
    input  wire [3:0]   s_axil_wstrb,
    input  wire         s_axil_wvalid,
    output wire         s_axil_wready,
    output wire [1:0]   s_axil_bresp,
    output wire         s_axil_bvalid,
    input  wire         s_axil_bready,
    input  wire [11:0]  s_axil_araddr,
    input  wire         s_axil_arvalid,
    output wire         s_axil_arready,
    output wire [31:0]  s_axil_rdata,
    output wire [1:0]   s_axil_rresp,
    output wire         s_axil_rvalid,
    input  wire         s_axil_rready,
    input  wire [2:0]   s_axil_awprot,            // ignored
    input  wire [2:0]   s_axil_arprot             // ignored
);
    localparam LANE_COUNT = 2, WEIGHT_BITS = 4, Z_BITS = 6, FLUSH_BIT = 4, LABEL_LOW = 0, LEARN_BIT = 7;
    localparam [3:0] WHOLE_WORD_MASK = 4'b1111;
    localparam [7:0] CONTROL_REGISTER = 8'd8;
    wire host_weight, host_bias, host_refused, host_grant, host_barrier, host_done, hold, clear_command, use_margin,
        freeze;                                   // from host_access
    wire [5:0] margin;                            // from host_access
    wire [31:0] register_word;                    // from host_access
    wire [15:0] frame_data;                       // from sequencer
    wire bad_stage4, bad_stage3, commit, update, updating, in_ready, weights_settled, occupied;  // from sequencer
    wire clearing, saturations_pending, read_back;  // from weights
    wire [LANE_COUNT-1:0] x;                      // from weights
    wire [LANE_COUNT*WEIGHT_BITS-1:0] weight;     // from weights
    wire [WEIGHT_BITS-1:0] bias, read_stage1;     // from weights
    wire [31:0] saturations;                      // from weights
    wire [5:0] total;                             // from summed_input
    wire [Z_BITS-1:0] z;                          // from rule
    wire learns, step_up;                         // from rule
    wire [1:0] decided_header;                    // from rule
    wire [31:0] exemplars, mistakes, updates;     // from results
    wire out_valid, out_bad, queue_full, sending;  // from results
    wire [Z_BITS-1:0] out_z;                      // from results
    wire [1:0] out_flags;                         // from results

    // AXI4-Lite: the core is handed one access at a time
    reg axil_busy, axil_write, axil_write_ready, axil_read_ready, axil_bvalid, axil_rvalid, axil_slverr;
    reg host_write, host_whole_word, host_valid;  // the access under way, held until host_done
    reg [9:0] host_address;
    reg [31:0] host_write_data, axil_rdata;
    wire axil_awake = axil_busy | (s_axil_awvalid & s_axil_wvalid) | s_axil_arvalid;  // an access is offered or open
    wire take_write = s_axil_awvalid & s_axil_wvalid & ~(s_axil_arvalid & axil_write);  // reads and writes alternate
    wire empty_write = take_write & (~|s_axil_wstrb);  // passed on as a harmless read of ID
    assign s_axil_bresp = {axil_slverr, 1'b0};
    assign s_axil_rresp = {axil_slverr, 1'b0};
    assign s_axil_bvalid = axil_bvalid & aresetn;
    assign s_axil_rvalid = axil_rvalid & aresetn;
    assign s_axil_awready = axil_write_ready, s_axil_wready = axil_write_ready, s_axil_arready = axil_read_ready,
        s_axil_rdata = axil_rdata;
    always @(posedge aclk) begin
        if (axil_awake) begin
            axil_busy <= ~((axil_bvalid & s_axil_bready) | (axil_rvalid & s_axil_rready));
            axil_write_ready <= ~axil_busy & take_write;
            axil_read_ready <= ~axil_busy & ~take_write;
            host_valid <= ~axil_busy | (host_valid & ~host_done);
            axil_bvalid <= (host_done & axil_write) | (axil_bvalid & ~s_axil_bready);
            axil_rvalid <= (host_done & ~axil_write) | (axil_rvalid & ~s_axil_rready);
            if (!axil_busy) begin
                axil_write <= take_write;
                host_write <= take_write & ~empty_write;
                host_address <= empty_write ? 10'd0 : take_write ? s_axil_awaddr[9:0] : s_axil_araddr[9:0];
                host_write_data <= s_axil_wdata;
                host_whole_word <= s_axil_wstrb == WHOLE_WORD_MASK;
            end
            if (host_done) begin
                axil_slverr <= host_refused;
                axil_rdata <= register_word | {{28{read_stage1[3]}}, read_stage1};
            end
        end
        if (!aresetn) {axil_busy, axil_write, axil_write_ready, axil_read_ready, host_write, host_valid, axil_bvalid,
            axil_rvalid, axil_slverr, axil_rdata} <= 0;
    end

    // Exemplars in: beats are gathered into frames, and each packet is checked
    reg in_flushing;                              // a flush waits for `in_ready`
    reg in_partial;                               // a packet has begun, and TLAST has not come
    reg in_last, in_truncated, in_valid;
    reg [15:0] in_data;
    reg in_dropping;                              // the rest of a bad packet is dropped
    wire flush = host_done & host_write & ~host_refused & (host_address[9:2] == CONTROL_REGISTER) &
        host_write_data[FLUSH_BIT];
    wire in_cut = in_flushing & in_partial;       // CONTROL.flush ends a packet that its sender has left
    assign s_axis_tready = in_ready & ~in_cut;
    wire wrong_label = |in_data[LABEL_LOW + 1 +: 6];  // there is no such class
    // Why the frame is bad, in the bits of ERRORS
    wire [5:0] in_faults = {3'd0, ~in_truncated & in_data[LEARN_BIT] & wrong_label, ~in_last, in_truncated};
    wire in_bad = |in_faults;
    wire frame_valid = in_valid & ~in_dropping;
    always @(posedge aclk) begin
        in_flushing <= flush | (in_cut & ~in_ready);
        if (in_ready) begin
            in_last <= s_axis_tlast | in_cut;
            in_data <= s_axis_tdata;
            in_truncated <= in_cut;
            in_valid <= s_axis_tvalid | in_cut;
            if (s_axis_tvalid | in_cut) in_partial <= ~(s_axis_tlast | in_cut);
        end
        if (in_valid & in_ready) in_dropping <= (in_dropping | in_bad) & ~in_last;
        if (!aresetn) {in_flushing, in_partial, in_valid, in_dropping} <= 0;
    end

    // Results out: each result is laid out as a frame
    assign m_axis_tdata = {{2{out_z[5]}}, out_z, 7'd0, out_bad ? 1'b0 : ~out_z[5], 14'd0, out_flags};
    assign m_axis_tvalid = out_valid & aresetn;
    assign m_axis_tlast = 1'b1;

    // The components
    gate_host_access u_host_access (.aclk(aclk), .aresetn(aresetn), .host_valid(host_valid), .host_write(host_write),
        .host_whole_word(host_whole_word), .frame_valid(frame_valid), .in_bad(in_bad), .in_faults(in_faults),
        .host_address(host_address), .host_write_data(host_write_data), .weights_settled(weights_settled),
        .occupied(occupied), .in_ready(in_ready), .read_back(read_back), .saturations_pending(saturations_pending),
        .clearing(clearing), .saturations(saturations), .sending(sending), .exemplars(exemplars), .mistakes(mistakes),
        .updates(updates), .host_weight(host_weight), .host_bias(host_bias), .host_refused(host_refused),
        .host_done(host_done), .hold(hold), .clear_command(clear_command), .use_margin(use_margin), .freeze(freeze),
        .host_grant(host_grant), .host_barrier(host_barrier), .margin(margin), .register_word(register_word));
    gate_sequencer u_sequencer (.aclk(aclk), .aresetn(aresetn), .frame_valid(frame_valid), .in_bad(in_bad),
        .in_partial(in_partial), .in_data(in_data), .host_barrier(host_barrier), .host_grant(host_grant), .hold(hold),
        .queue_full(queue_full), .learns(learns), .clearing(clearing), .frame_data(frame_data), .bad_stage4(bad_stage4),
        .bad_stage3(bad_stage3), .occupied(occupied), .commit(commit), .update(update), .updating(updating),
        .in_ready(in_ready), .weights_settled(weights_settled));
    gate_weights u_weights (.aclk(aclk), .aresetn(aresetn), .host_valid(host_valid), .host_write(host_write),
        .host_address(host_address), .host_write_data(host_write_data), .clear_command(clear_command),
        .host_grant(host_grant), .host_weight(host_weight), .host_bias(host_bias), .updating(updating),
        .frame_data(frame_data), .step_up(step_up), .clearing(clearing), .x(x), .weight(weight), .bias(bias),
        .read_stage1(read_stage1), .saturations_pending(saturations_pending), .saturations(saturations),
        .read_back(read_back));
    gate_summed_input u_summed_input (.aclk(aclk), .x(x), .bias(bias), .weight(weight), .total(total));
    gate_rule u_rule (.aclk(aclk), .bad_stage3(bad_stage3), .update(update), .frame_data(frame_data),
        .use_margin(use_margin), .freeze(freeze), .margin(margin), .total(total), .z(z), .learns(learns),
        .decided_header(decided_header), .step_up(step_up));
    gate_results u_results (.aclk(aclk), .aresetn(aresetn), .m_axis_tready(m_axis_tready),
        .decided_header(decided_header), .z(z), .commit(commit), .bad_stage4(bad_stage4), .update(update),
        .exemplars(exemplars), .mistakes(mistakes), .updates(updates), .out_valid(out_valid), .out_z(out_z),
        .out_flags(out_flags), .out_bad(out_bad), .queue_full(queue_full), .sending(sending));
    initial if (`GATE_POWER_UP) {axil_busy, axil_write, axil_write_ready, axil_read_ready, host_write, host_valid,
        axil_bvalid, axil_rvalid, axil_slverr, axil_rdata, in_flushing, in_partial, in_valid, in_dropping} = 0;
    wire unused = &{s_axil_awaddr[11:10], s_axil_araddr[11:10], s_axil_awprot, s_axil_arprot};
endmodule

// Decodes each register access, gives it its place between two exemplars, and holds the registers.
module gate_host_access (
    input  wire         aclk, aresetn, host_valid, host_write, host_whole_word, frame_valid, in_bad,
    input  wire [5:0]   in_faults,
    input  wire [9:0]   host_address,
    input  wire [31:0]  host_write_data,
    input  wire         weights_settled, occupied, in_ready,  // from sequencer
    input  wire         read_back, saturations_pending, clearing,  // from weights
    input  wire [31:0]  saturations,              // from weights
    input  wire         sending,                  // from results
    input  wire [31:0]  exemplars, mistakes, updates,  // from results
    output reg          host_weight, host_bias,   // what the access is for; none, if it is refused
    output wire         host_refused, host_done, hold, clear_command, use_margin, freeze,
    output reg          host_grant,               // pulse: it has this cycle's slot in the pipeline
    output reg          host_barrier,             // pulse: it also writes, so exemplars in flight start again
    output reg  [5:0]   margin,
    output wire [31:0]  register_word             // zero unless a register is read
);
    localparam REGION_LOW = 8, REGION_WIDTH = 2, SPARE_LOW = 3, SPARE_WIDTH = 5, LANE_BIT = 2, HOLD_BIT = 3,
        CLEAR_BIT = 2, USE_MARGIN_BIT = 1, FREEZE_BIT = 0;
    localparam [3:0] CONTROL_REGISTER = 4'd8, ERRORS_REGISTER = 4'd10, MARGIN_REGISTER = 4'd11, STATUS_REGISTER = 4'd9,
        EXEMPLARS_REGISTER = 4'd12, MISTAKES_REGISTER = 4'd13, UPDATES_REGISTER = 4'd14, SATURATIONS_REGISTER = 4'd15;
    localparam [1:0] WEIGHTS_REGION = 2'd2, BIASES_REGION = 2'd1, REGISTERS_REGION = 2'd0;
    localparam [31:0] ID = 32'h48575001, INPUTS = 32'd2, SHAPE = 32'h20001, BANKS = 32'd1, MAX_EVENTS = 32'd0,
        INPUT_FORMAT = 32'd1, WEIGHT_FORMAT = 32'h10004, RATE = 32'd1;
    localparam [4:0] CONTROL_STORED_MASK = 5'b01011;
    reg host_decoded, host_pending, host_register_done;  // an access is decoded, waits for its turn, and is done
    reg host_register;                            // what the access is for; none, if it is refused
    reg host_strobe;                              // pulse: the access takes effect
    wire [3:0] register_number = host_address[5:2];
    wire fits_register = ((register_number == CONTROL_REGISTER) & (~|host_write_data[31:5])) |
        (register_number == ERRORS_REGISTER) | ((register_number == MARGIN_REGISTER) & (~|host_write_data[31:6]));
    wire fits_weight = ~host_write | (host_whole_word & ((~|host_write_data[31:3]) | (&host_write_data[31:3])));
    wire host_stored = host_weight | host_bias;
    assign host_refused = ~(host_stored | host_register);
    // It reads a weight or changes results, so it goes between two exemplars
    wire needs_slot = host_stored | (host_register & host_write & (register_number != ERRORS_REGISTER));
    wire host_goes = host_pending & (weights_settled | ~needs_slot);
    assign host_done = host_register_done | read_back;
    always @(posedge aclk) begin
        if (host_valid) begin
            host_decoded <= ~host_done;
            host_pending <= ~host_decoded | (host_pending & ~host_goes);
            host_strobe <= host_goes;
            host_grant <= host_goes & needs_slot;
            host_barrier <= host_goes & needs_slot & host_write;
            host_register_done <= host_strobe & ~host_stored;
            if (!host_decoded) begin
                host_weight <= (host_address[REGION_LOW +: REGION_WIDTH] == WEIGHTS_REGION) &
                    (~|host_address[SPARE_LOW +: SPARE_WIDTH]) & fits_weight;
                host_bias <= (host_address[REGION_LOW +: REGION_WIDTH] == BIASES_REGION) &
                    (~|host_address[SPARE_LOW +: SPARE_WIDTH]) & ~host_address[LANE_BIT] & fits_weight;
                host_register <= (host_address[REGION_LOW +: REGION_WIDTH] == REGISTERS_REGION) &
                    (host_address[7:6] == 2'd0) & (~host_write | (host_whole_word & fits_register));
            end
        end
        if (!aresetn) {host_decoded, host_pending, host_strobe, host_grant, host_barrier, host_register_done} <= 0;
    end

    // The settings, the error flags, and the value that a register read gives
    reg [4:0] control;
    reg [6:0] errors;
    reg [31:0] read_constant, read_control, read_status, read_errors, read_margin, read_exemplars, read_mistakes,
        read_updates, read_saturations;           // zero unless addressed
    wire register_write = host_strobe & host_write & host_register;
    assign clear_command = register_write & (register_number == CONTROL_REGISTER) & host_write_data[CLEAR_BIT];
    wire busy = occupied | sending | saturations_pending | clearing;
    wire bad_packet = frame_valid & in_ready & in_bad;
    wire [2:0] constant = register_number[2:0];
    wire [31:0] constant_word = (constant == 3'd0) ? ID : (constant == 3'd1) ? INPUTS : (constant == 3'd2) ? SHAPE :
        (constant == 3'd3) ? BANKS : (constant == 3'd4) ? MAX_EVENTS : (constant == 3'd5) ? INPUT_FORMAT :
        (constant == 3'd6) ? WEIGHT_FORMAT : RATE;
    assign register_word = read_constant | read_control | read_status | read_errors | read_margin | read_exemplars |
        read_mistakes | read_updates | read_saturations;
    assign hold = control[HOLD_BIT], use_margin = control[USE_MARGIN_BIT], freeze = control[FREEZE_BIT];
    always @(posedge aclk) begin
        if (host_valid) begin
            read_constant <= (host_register & ~register_number[3]) ? constant_word : 32'd0;
            read_control <= (host_register & (register_number == CONTROL_REGISTER)) ? {27'd0, control} : 32'd0;
            read_status <= (host_register & (register_number == STATUS_REGISTER)) ? {30'd0, clearing, busy} : 32'd0;
            read_errors <= (host_register & (register_number == ERRORS_REGISTER)) ? {25'd0, errors} : 32'd0;
            read_margin <= (host_register & (register_number == MARGIN_REGISTER)) ? {26'd0, margin} : 32'd0;
            read_exemplars <= (host_register & (register_number == EXEMPLARS_REGISTER)) ? exemplars : 32'd0;
            read_mistakes <= (host_register & (register_number == MISTAKES_REGISTER)) ? mistakes : 32'd0;
            read_updates <= (host_register & (register_number == UPDATES_REGISTER)) ? updates : 32'd0;
            read_saturations <= (host_register & (register_number == SATURATIONS_REGISTER)) ? saturations : 32'd0;
            if (register_write & (register_number == CONTROL_REGISTER))
                control <= host_write_data[4:0] & CONTROL_STORED_MASK;
            if (register_write & (register_number == MARGIN_REGISTER)) margin <= host_write_data[5:0];
        end
        if (bad_packet | host_strobe) errors <= ((register_write & (register_number == ERRORS_REGISTER)) ?
            (errors & ~host_write_data[6:0]) : errors) | {host_strobe & host_refused, in_faults & {6{bad_packet}}};
        if (!aresetn) {control, margin, errors} <= 0;
    end
    initial if (`GATE_POWER_UP) {host_grant, host_barrier, margin, host_decoded, host_pending, host_strobe,
        host_register_done, control, errors} = 0;
    wire unused = &host_address[1:0];
endmodule

// The replay buffer, and the choice of what enters the pipeline in each cycle.
// A frame is fetched in stage 0, meets its weights in stage 1, and is decided in stage 4. Exemplars follow each other
// on the guess that none will learn, and each stays in the buffer until it commits, and long enough after for a
// refetch. When one does learn, those behind it were summed on old weights: `rewind` empties the pipeline, and fetching
// starts again at that exemplar. This refetch updates the weights, and the exemplars behind it are then summed anew. A
// host write, or a full result queue, rewinds in the same way but with no refetch.
module gate_sequencer (
    input  wire         aclk, aresetn, frame_valid, in_bad, in_partial,
    input  wire [15:0]  in_data,
    input  wire         host_barrier, host_grant, hold,  // from host_access
    input  wire         queue_full, learns, clearing,  // from results, rule, weights
    output wire [15:0]  frame_data,               // the frame in stage 1
    output wire         bad_stage4, bad_stage3, occupied,
    output wire         commit,                   // pulse: the decided exemplar's result is final
    output wire         update,                   // pulse: that exemplar also learns
    output reg          updating,                 // a refetched frame, for its update: a bit for each stage from 1
    output reg          in_ready,                 // it falls a cycle late, and still leaves two slots free
    output wire         weights_settled           // no update is under way, so the host may have a slot
);
    localparam [3:0] NEARLY_FULL = 4'd13;
    reg [3:0] buffer_write;                      // where the next frame goes; a free slot, so it is written every cycle
    wire frame_bad;
    reg [2:0] bad_stages;                         // bit k: stage k + 2 holds a bad frame
    reg [3:0] summing;                            // bit k: stage k + 1 holds a frame that is being summed
    reg waiting_for_sink;                         // the result queue was full, and still is
    reg [3:0] buffer_oldest;                 // the oldest uncommitted frame; a rewind takes it before a commit moves it
    reg refetching;                               // a frame of the exemplar that learns is fetched, for its update
    reg [3:0] buffer_read;                        // the next frame to fetch
    wire frame_moves = frame_valid & in_ready;
    gate_sync_ram #(.WIDTH(16), .ADDRESS_BITS(4)) u_buffer_data_ram (.aclk(aclk), .write_address(buffer_write),
        .write_data(in_data), .read_address(buffer_read), .read_data(frame_data));
    gate_sync_ram #(.WIDTH(1), .ADDRESS_BITS(4)) u_buffer_bad_ram (.aclk(aclk), .write_address(buffer_write),
        .write_data(in_bad), .read_address(buffer_read), .read_data(frame_bad));
    wire summing_stage4 = summing[3];
    assign commit = summing_stage4 & ~queue_full & ~host_barrier;
    assign update = commit & learns;
    wire no_room = summing_stage4 & queue_full;   // it is summed again once the sink has taken a result
    wire rewind = update | no_room | host_barrier;
    wire available = buffer_read != buffer_write;
    wire fetch_held = waiting_for_sink | host_grant | hold | clearing;
    wire fetch = available & (refetching | ~fetch_held);
    wire [3:0] buffer_used = buffer_write - buffer_oldest;
    assign weights_settled = ~(update | refetching | clearing);
    assign occupied = frame_valid | in_partial | available | (|summing) | refetching | updating;
    assign bad_stage4 = bad_stages[2], bad_stage3 = bad_stages[1];
    always @(posedge aclk) begin
        buffer_write <= buffer_write + {3'd0, frame_moves};
        bad_stages <= {bad_stages[1:0], frame_bad};
        summing <= rewind ? 4'd0 : {summing[2:0], fetch & ~refetching};
        waiting_for_sink <= no_room | (waiting_for_sink & queue_full);
        buffer_oldest <= buffer_oldest + {3'd0, commit};
        refetching <= update;
        updating <= refetching;
        buffer_read <= rewind ? buffer_oldest : fetch ? (buffer_read + 4'd1) : buffer_read;
        in_ready <= buffer_used < NEARLY_FULL;
        if (!aresetn) {buffer_write, summing, waiting_for_sink, buffer_oldest, refetching, updating, buffer_read,
            in_ready} <= 0;
    end
    initial if (`GATE_POWER_UP) {updating, in_ready, buffer_write, summing, waiting_for_sink, buffer_oldest, refetching,
        buffer_read} = 0;
endmodule

// The weights and biases, and all that changes them: updates, host writes and clearing.
module gate_weights (
    input  wire         aclk, aresetn, host_valid, host_write,
    input  wire [9:0]   host_address,
    input  wire [31:0]  host_write_data,
    input  wire         clear_command, host_grant, host_weight, host_bias,  // from host_access
    input  wire         updating,                 // from sequencer
    input  wire [15:0]  frame_data,               // from sequencer
    input  wire         step_up,                  // from rule
    output reg          clearing,                 // weights are being initialised, and exemplars wait
    output wire [1:0]   x,                        // the inputs of the frame that meets the weights
    output reg  [2*4-1:0] weight,
    output reg  [3:0]   bias, read_stage1,
    output wire         saturations_pending,      // SATURATIONS is not yet up to date
    output reg  [31:0]  saturations,
    output reg          read_back                 // pulse: the host's access to a weight is done
);
    localparam WEIGHT_BITS = 4, LANE_COUNT = 2, LANE_BIT = 2;
    localparam [1:0] BIAS_STEP = 2'd1;

    // On a refetch each adder moves its weight. Overridden, it gives 0 and `stored_value` is stored
    reg clearing_late, host_slot_late, bias_clipped;
    reg [WEIGHT_BITS-1:0] stored_value;           // what the host writes, ORed in; zero at other times
    reg overriding;                               // the host or the sweep writes, so the adders give zero
    reg [LANE_COUNT-1:0] weight_chosen;           // the host addresses it
    reg bias_chosen;                              // the host addresses it
    wire [LANE_COUNT-1:0] weight_overflows;
    wire [WEIGHT_BITS-1:0] weight_stepped [0:LANE_COUNT-1];
    reg [LANE_COUNT-1:0] weight_clipped;
    wire bias_overflows;
    wire [WEIGHT_BITS-1:0] bias_stepped;
    wire host_slot = host_grant & (host_weight | host_bias);
    wire storing_stage0 = host_slot & host_write;
    wire storing_stage1 = host_slot_late & host_write;
    wire writing = updating | overriding;         // one enable for all, so that a simulator can skip them
    gate_update_adder u_weight_update_adder (.weight(weight[3:0]), .step(x[0] ? 2'd1 : 2'd0), .up(step_up),
        .enable(~overriding), .new_weight(weight_stepped[0]), .clipped(weight_overflows[0]));
    gate_update_adder u_weight_update_adder2 (.weight(weight[WEIGHT_BITS*1 +: WEIGHT_BITS]), .step(x[1] ? 2'd1 : 2'd0),
        .up(step_up), .enable(~overriding), .new_weight(weight_stepped[1]), .clipped(weight_overflows[1]));
    gate_update_adder u_bias_update_adder (.weight(bias), .step(BIAS_STEP), .up(step_up), .enable(~overriding),
        .new_weight(bias_stepped), .clipped(bias_overflows));
    assign x = frame_data[9:8];
    always @(posedge aclk) begin
        clearing <= clear_command;
        clearing_late <= clearing;
        stored_value <= storing_stage0 ? host_write_data[3:0] : 4'd0;
        overriding <= storing_stage0 | clearing;
        if (host_valid) begin
            host_slot_late <= host_slot;
            weight_chosen[0] <= ~host_address[LANE_BIT] & host_slot & host_weight;
            weight_chosen[1] <= host_address[LANE_BIT] & host_slot & host_weight;
            bias_chosen <= ~host_address[LANE_BIT] & host_slot & host_bias;
        end
        if (writing) begin
            weight_clipped <= weight_overflows;
            bias_clipped <= bias_overflows;
            if (updating | (weight_chosen[0] & storing_stage1) | clearing_late)
                weight[3:0] <= weight_stepped[0] | stored_value;
            if (updating | (weight_chosen[1] & storing_stage1) | clearing_late)
                weight[WEIGHT_BITS*1 +: WEIGHT_BITS] <= weight_stepped[1] | stored_value;
            if (updating | (bias_chosen & storing_stage1) | clearing_late) bias <= bias_stepped | stored_value;
        end
        if (!aresetn) {clearing_late, host_slot_late, overriding} <= 0;
        if (!aresetn) clearing <= 1'b1;
    end

    // Count the weights that saturated
    reg clipped_fresh;
    reg [1:0] clipped_stages;                     // follows the flags through the adders
    reg [1:0] clipped_count1;
    wire [2:0] clipped_flags = {bias_clipped, weight_clipped};  // padded to whole groups
    assign saturations_pending = clipped_fresh | (|clipped_stages);
    wire any_clipped = clipped_fresh & (|clipped_flags);
    wire adding = any_clipped | (|clipped_stages);
    always @(posedge aclk) begin
        clipped_fresh <= updating;
        if (saturations_pending) begin
            clipped_stages <= {clipped_stages[0], any_clipped};
            if (adding) begin
                clipped_count1 <= {1'b0, clipped_flags[0]} + {1'b0, clipped_flags[1]} + {1'b0, clipped_flags[2]};
                if (clipped_stages[0]) saturations <= saturations + {30'd0, clipped_count1};
            end
        end
        if (!aresetn) {clipped_fresh, clipped_stages, saturations} <= 0;
    end

    // Read a weight for the host: an OR of all, each masked unless it is chosen
    wire [WEIGHT_BITS-1:0] masked [0:2];
    assign masked[0] = weight[3:0] & {4{weight_chosen[0]}};
    assign masked[1] = weight[WEIGHT_BITS*1 +: WEIGHT_BITS] & {4{weight_chosen[1]}};
    assign masked[2] = bias & {4{bias_chosen}};
    always @(posedge aclk) begin
        if (host_valid) begin
            read_stage1 <= masked[0] | masked[1] | masked[2];
            read_back <= host_slot_late;
        end
        if (!aresetn) read_back <= 0;
    end
    initial if (`GATE_POWER_UP) {saturations, read_back, clearing_late, host_slot_late, overriding, clipped_fresh,
        clipped_stages} = 0;
    initial if (`GATE_POWER_UP) clearing = 1'b1;
    wire unused = &{host_address[9:3], host_address[1:0], host_write_data[31:4], frame_data[15:10], frame_data[7:0]};
endmodule

// z = b + sum(w * x), exact: the products, then a tree of adders.
// A spare low bit keeps Yosys from merging an adder with the next, and is then optimised away.
module gate_summed_input (
    input  wire         aclk,
    input  wire [1:0]   x,                        // from weights
    input  wire [3:0]   bias,                     // from weights
    input  wire [2*4-1:0] weight,                 // from weights
    output reg  [5:0]   total
);
    localparam PRODUCT_BITS = 4, LANE_COUNT = 2, WEIGHT_BITS = 4;
    (* mem2reg *) reg [PRODUCT_BITS-1:0] product [0:LANE_COUNT-1];
    reg [WEIGHT_BITS-1:0] bias_delay1;
    wire [4:0] sum_level1 = {product[0][3], product[0]} + {product[1][3], product[1]};
    always @(posedge aclk) begin
        product[0] <= x[0] ? weight[3:0] : 4'd0;
        product[1] <= x[1] ? weight[WEIGHT_BITS*1 +: WEIGHT_BITS] : 4'd0;
        bias_delay1 <= bias;
        total <= {sum_level1[4], sum_level1} + {{2{bias_delay1[3]}}, bias_delay1};
    end
endmodule

// The learning rule: which units take a step. It decides in stage 4.
module gate_rule (
    input  wire         aclk,
    input  wire         bad_stage3, update,       // from sequencer
    input  wire [15:0]  frame_data,               // from sequencer
    input  wire         use_margin, freeze,       // from host_access
    input  wire [5:0]   margin,                   // from host_access
    input  wire [5:0]   total,                    // from summed_input
    output reg  [5:0]   z,
    output reg          learns,                   // the unit is wrong, or right by no more than the margin
    output wire [1:0]   decided_header,           // {learn, label}
    output reg          step_up                   // the decision, held through the refetch
);
    localparam LEARN_BIT = 7, LABEL_LOW = 0;
    reg [5:0] headers;                            // {learn, label} of each frame; stage 2 is lowest
    reg [6:0] offset;                             // moves the threshold against the target; ~margin is -margin - 1
    reg target;                                   // the unit should fire
    reg up;                                       // `target`, a stage later: an update adds the inputs
    wire label_stage2 = headers[0];
    wire [7:0] offset_z = {{2{total[5]}}, total} + {offset[6], offset};
    wire fires_with_margin = ~offset_z[7];        // z against that threshold
    wire learn_stage3 = headers[3];
    wire may_learn = learn_stage3 & ~freeze & ~bad_stage3;
    assign decided_header = headers[5:4];
    always @(posedge aclk) begin
        headers <= {headers[3:0], frame_data[LEARN_BIT], frame_data[LABEL_LOW]};
        offset <= use_margin ? (label_stage2 ? ~{1'b0, margin} : {1'b0, margin}) : 7'd0;
        target <= label_stage2;
        z <= bad_stage3 ? 6'd0 : total;
        learns <= may_learn & (target != fires_with_margin);
        up <= target;
        if (update) step_up <= up;
    end
    wire unused = &{frame_data[15:8], frame_data[6:1], offset_z[6:0]};
endmodule

// Counts each committed exemplar, and queues its result for the sink.
module gate_results (
    input  wire         aclk, aresetn, m_axis_tready,
    input  wire [1:0]   decided_header,           // from rule
    input  wire [5:0]   z,                        // from rule
    input  wire         commit, bad_stage4, update,  // from sequencer
    output reg  [31:0]  exemplars, mistakes, updates,
    output reg          out_valid,
    output reg  [5:0]   out_z,
    output reg  [1:0]   out_flags,                // {bad, updated}, and above them any winner
    output wire         out_bad, queue_full, sending
);
    reg [3:0] queue_tail, queue_head;         // the tail is free, so written every cycle: one unsent result is in out_z
    wire [7:0] queue_word;
    reg [4:0] unsent_results;                     // committed, and not yet taken by the sink
    wire mistaken = decided_header[1] & (~z[5] != decided_header[0]);
    gate_async_ram #(.WIDTH(8), .ADDRESS_BITS(4)) u_queue_ram (.aclk(aclk), .write_address(queue_tail),
        .write_data({bad_stage4, update, z}), .read_address(queue_head), .read_data(queue_word));
    wire queue_pop = (queue_head != queue_tail) & (~out_valid | m_axis_tready);
    assign sending = |unsent_results;
    assign out_bad = out_flags[1], queue_full = unsent_results[4];
    always @(posedge aclk) begin
        queue_tail <= queue_tail + {3'd0, commit};
        out_valid <= queue_pop | (out_valid & ~m_axis_tready);
        queue_head <= queue_head + {3'd0, queue_pop};
        unsent_results <= (unsent_results + {4'd0, commit}) - {4'd0, out_valid & m_axis_tready};
        if (commit) begin
            if (!bad_stage4) exemplars <= exemplars + 32'd1;
            if (~bad_stage4 & mistaken) mistakes <= mistakes + 32'd1;
            if (update) updates <= updates + 32'd1;
        end
        if (queue_pop) begin
            out_z <= queue_word[5:0];
            out_flags <= queue_word[7:6];
        end
        if (!aresetn) {exemplars, mistakes, updates, queue_tail, out_valid, out_z, out_flags, queue_head,
            unsent_results} <= 0;
    end
    initial if (`GATE_POWER_UP) {exemplars, mistakes, updates, out_valid, out_z, out_flags, queue_tail, queue_head,
        unsent_results} = 0;
endmodule

// 2 ** ADDRESS_BITS words. A read takes a cycle, and gives the old word if it meets a write.
module gate_sync_ram #(parameter WIDTH = 16, parameter ADDRESS_BITS = 4) (
    input  wire         aclk,
    input  wire [ADDRESS_BITS-1:0] write_address,
    input  wire [WIDTH-1:0] write_data,
    input  wire [ADDRESS_BITS-1:0] read_address,
    output reg  [WIDTH-1:0] read_data
);
    reg [WIDTH-1:0] memory [0:2**ADDRESS_BITS-1];
    always @(posedge aclk) begin
        memory[write_address] <= write_data;
        read_data <= memory[read_address];
    end
endmodule

// One weight's update: weight + step if `up`, else weight - step, saturating. 0 unless `enable`.
module gate_update_adder (
    input  wire [3:0]   weight,
    input  wire [1:0]   step,
    input  wire         up, enable,
    output wire [3:0]   new_weight,
    output wire         clipped                   // the sum did not fit
);
    wire [1:0] operand = up ? step : ~step;       // subtracting is adding the complement, and a carry
    wire [5:0] total_wide = {weight[3], weight, ~up} + {{3{operand[1]}}, operand, ~up};
    wire [4:0] total = total_wide[5:1];
    wire negative = total[4];
    assign clipped = total[3] ^ total[4];
    wire [2:0] largest = (enable & clipped & ~negative) ? 3'd7 : 3'd0;
    wire [2:0] in_range = (enable & ~clipped) ? total[2:0] : 3'd0;
    assign new_weight = {enable & negative, in_range | largest};
    wire unused = total_wide[0];
endmodule

// 2 ** ADDRESS_BITS words. A read is combinational.
module gate_async_ram #(parameter WIDTH = 8, parameter ADDRESS_BITS = 4) (
    input  wire         aclk,
    input  wire [ADDRESS_BITS-1:0] write_address,
    input  wire [WIDTH-1:0] write_data,
    input  wire [ADDRESS_BITS-1:0] read_address,
    output wire [WIDTH-1:0] read_data
);
    reg [WIDTH-1:0] memory [0:2**ADDRESS_BITS-1];
    assign read_data = memory[read_address];
    always @(posedge aclk) memory[write_address] <= write_data;
endmodule
`undef GATE_POWER_UP
`default_nettype wire
/* verilator lint_on DECLFILENAME */
