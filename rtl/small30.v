// Written by hwperceptron: small30, in Verilog-2005.
//
// Inputs    30 x s8/5, 1 lane
// Units     1
// Weights   s16/5; after reset, zero
// Sum       z = b + sum(w[i] * x[i]), exact in s28/10; fires when z >= 0
// Learning  the rule rosenblatt, at rate 1.0 and with no margin after reset
// Update    w[i] += rate * x[i] and b += rate for a unit that steps up, -= for one that steps down; both saturate
// Packet    a frame of [6:0] label, [7] learn; then 30 frames of [7:0] x
// Result    one frame: [0] updated, [1] bad, [15:8] winner, [16] fire, [63:32] z
// Addresses ID=0x00, INPUTS=0x04, SHAPE=0x08, BANKS=0x0C, MAX_EVENTS=0x10, INPUT_FORMAT=0x14, WEIGHT_FORMAT=0x18,
//           RATE=0x1C, CONTROL=0x20 (from bit 0: freeze, use_margin, clear, hold, flush), STATUS=0x24 (from bit 0:
//           busy, clearing), ERRORS=0x28 (from bit 0: short, long, label, bank, index, order, access), MARGIN=0x2C,
//           EXEMPLARS=0x30, MISTAKES=0x34, UPDATES=0x38, SATURATIONS=0x3C, bias=0x100, weight=0x200 + 4*row
//
// Its constants are for reading, not for changing. To make this file again:
//   hwperceptron export --name=small30 --out=DIR --inputs=30 --units=1 --lanes=1 --input-format=s8/5 \
//       --weight-format=s16/5 --rate=1.0 --banks=1 --rule=rosenblatt --passes=1
//
// Signed values are two's complement; s8/5 has 8 bits, 5 of them fractional. In a vector of words, word 0 is lowest.
// Registers that have a reset also power up that way, unless NO_POWER_UP_VALUES is defined, as for an ASIC.

/* verilator lint_off DECLFILENAME */  // all the modules are in this one file
`default_nettype none
`ifdef NO_POWER_UP_VALUES
`define SMALL30_POWER_UP 0
`else
`define SMALL30_POWER_UP 1
`endif

module small30 (
    input  wire         aclk,                     // everything is clocked by its rising edge
    input  wire         aresetn,                  // synchronous, active low
    // AXI4-Stream: exemplars in
    input  wire [7:0]   s_axis_tdata,
    input  wire         s_axis_tvalid,
    output wire         s_axis_tready,
    input  wire         s_axis_tlast,
    // AXI4-Stream: results out
    output wire [63:0]  m_axis_tdata,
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
    localparam WEIGHT_BITS = 16, Z_BITS = 28, FLUSH_BIT = 4, LABEL_LOW = 0, LEARN_BIT = 7;
    localparam [3:0] WHOLE_WORD_MASK = 4'b1111;
    localparam [7:0] CONTROL_REGISTER = 8'd8;
    wire host_weight, host_bias, host_refused, host_grant, host_barrier, host_done, hold, clear_command, use_margin,
        freeze;                                   // from host_access
    wire [27:0] margin;                           // from host_access
    wire [31:0] register_word;                    // from host_access
    wire [10:0] frame_data;                       // from sequencer
    wire summing_stage1, summing_stage5, head_stage5, last_stage5, summing_stage6, last_stage6, bad_stage6, bad_stage7,
        head_stage1, commit, update, refetching, updating_stage4, refetch_head, refetch_head_stage4, in_ready,
        weights_settled, occupied;                // from sequencer
    wire [7:0] refetched_stage2;                  // from sequencer
    wire clearing, saturations_pending, read_back, unwritten;  // from weights
    wire [7:0] x_stage4;                          // from weights
    wire [WEIGHT_BITS-1:0] bias, weight_newest, read_stage1;  // from weights
    wire [31:0] saturations;                      // from weights
    wire [27:0] total;                            // from summed_input
    wire [Z_BITS-1:0] z;                          // from rule
    wire learns, step_up;                         // from rule
    wire [1:0] decided_header;                    // from rule
    wire [31:0] exemplars, mistakes, updates;     // from results
    wire out_valid, out_bad, unsent_results;      // from results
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
                axil_rdata <= register_word | {{16{read_stage1[15]}}, read_stage1};
            end
        end
        if (!aresetn) {axil_busy, axil_write, axil_write_ready, axil_read_ready, host_write, host_valid, axil_bvalid,
            axil_rvalid, axil_slverr, axil_rdata} <= 0;
    end

    // Exemplars in: beats are gathered into frames, and each packet is checked
    reg in_flushing;                              // a flush waits for `in_ready`
    reg in_partial;                               // a packet has begun, and TLAST has not come
    reg in_last, in_truncated, in_valid, in_head;
    reg [7:0] in_data;
    reg [4:0] in_position;                        // of the frame in its exemplar
    reg in_dropping;                              // the rest of a bad packet is dropped
    wire flush = host_done & host_write & ~host_refused & (host_address[9:2] == CONTROL_REGISTER) &
        host_write_data[FLUSH_BIT];
    wire in_cut = in_flushing & in_partial;       // CONTROL.flush ends a packet that its sender has left
    assign s_axis_tready = in_ready & ~in_cut;
    wire wrong_label = |in_data[LABEL_LOW + 1 +: 6];  // there is no such class
    // Why the frame is bad, in the bits of ERRORS
    wire [5:0] in_faults = {3'd0, in_head & ~in_truncated & in_data[LEARN_BIT] & wrong_label,
        (in_position == 5'd30) & ~in_last, in_truncated | (in_last & (in_position != 5'd30))};
    wire in_bad = |in_faults;
    wire frame_valid = in_valid & ~in_dropping;
    wire frame_last = in_last | in_bad;
    always @(posedge aclk) begin
        in_flushing <= flush | (in_cut & ~in_ready);
        if (in_ready) begin
            in_last <= s_axis_tlast | in_cut;
            in_data <= s_axis_tdata;
            in_truncated <= in_cut;
            in_valid <= s_axis_tvalid | in_cut;
            if (s_axis_tvalid | in_cut) in_partial <= ~(s_axis_tlast | in_cut);
        end
        if (in_valid & in_ready) begin
            in_position <= in_last ? 5'd0 : (in_position + 5'd1);
            in_head <= in_last;
            in_dropping <= (in_dropping | in_bad) & ~in_last;
        end
        if (!aresetn) {in_flushing, in_partial, in_valid, in_position, in_dropping} <= 0;
        if (!aresetn) in_head <= 1'b1;
    end

    // Results out: each result is laid out as a frame
    assign m_axis_tdata = {{4{out_z[27]}}, out_z, 15'd0, out_bad ? 1'b0 : ~out_z[27], 14'd0, out_flags};
    assign m_axis_tvalid = out_valid & aresetn;
    assign m_axis_tlast = 1'b1;

    // The components
    small30_host_access u_host_access (.aclk(aclk), .aresetn(aresetn), .host_valid(host_valid), .host_write(host_write),
        .host_whole_word(host_whole_word), .frame_valid(frame_valid), .in_bad(in_bad), .in_faults(in_faults),
        .host_address(host_address), .host_write_data(host_write_data), .weights_settled(weights_settled),
        .occupied(occupied), .in_ready(in_ready), .read_back(read_back), .saturations_pending(saturations_pending),
        .clearing(clearing), .unwritten(unwritten), .saturations(saturations), .unsent_results(unsent_results),
        .exemplars(exemplars), .mistakes(mistakes), .updates(updates), .host_weight(host_weight), .host_bias(host_bias),
        .host_refused(host_refused), .host_done(host_done), .hold(hold), .clear_command(clear_command),
        .use_margin(use_margin), .freeze(freeze), .host_grant(host_grant), .host_barrier(host_barrier), .margin(margin),
        .register_word(register_word));
    small30_sequencer u_sequencer (.aclk(aclk), .aresetn(aresetn), .frame_valid(frame_valid), .in_bad(in_bad),
        .frame_last(frame_last), .in_head(in_head), .in_partial(in_partial), .in_data(in_data),
        .host_barrier(host_barrier), .host_grant(host_grant), .hold(hold), .unwritten(unwritten), .clearing(clearing),
        .unsent_results(unsent_results), .learns(learns), .frame_data(frame_data), .summing_stage1(summing_stage1),
        .summing_stage5(summing_stage5), .head_stage5(head_stage5), .last_stage5(last_stage5),
        .summing_stage6(summing_stage6), .last_stage6(last_stage6), .bad_stage6(bad_stage6), .bad_stage7(bad_stage7),
        .head_stage1(head_stage1), .updating_stage4(updating_stage4), .refetch_head_stage4(refetch_head_stage4),
        .occupied(occupied), .commit(commit), .update(update), .refetching(refetching), .refetch_head(refetch_head),
        .refetched_stage2(refetched_stage2), .in_ready(in_ready), .weights_settled(weights_settled));
    small30_weights u_weights (.aclk(aclk), .aresetn(aresetn), .host_valid(host_valid), .host_write(host_write),
        .host_address(host_address), .host_write_data(host_write_data), .clear_command(clear_command),
        .host_grant(host_grant), .host_weight(host_weight), .host_bias(host_bias), .refetching(refetching),
        .refetch_head(refetch_head), .head_stage1(head_stage1), .summing_stage1(summing_stage1),
        .updating_stage4(updating_stage4), .refetch_head_stage4(refetch_head_stage4),
        .refetched_stage2(refetched_stage2), .frame_data(frame_data), .step_up(step_up), .clearing(clearing),
        .x_stage4(x_stage4), .bias(bias), .read_stage1(read_stage1), .weight_newest(weight_newest),
        .saturations_pending(saturations_pending), .saturations(saturations), .read_back(read_back),
        .unwritten(unwritten));
    small30_summed_input u_summed_input (.aclk(aclk), .x_stage4(x_stage4), .weight_newest(weight_newest), .bias(bias),
        .summing_stage5(summing_stage5), .head_stage5(head_stage5), .total(total));
    small30_rule u_rule (.aclk(aclk), .head_stage1(head_stage1), .summing_stage5(summing_stage5),
        .last_stage5(last_stage5), .bad_stage6(bad_stage6), .summing_stage6(summing_stage6), .last_stage6(last_stage6),
        .update(update), .frame_data(frame_data), .use_margin(use_margin), .freeze(freeze), .margin(margin),
        .total(total), .z(z), .learns(learns), .decided_header(decided_header), .step_up(step_up));
    small30_results u_results (.aclk(aclk), .aresetn(aresetn), .m_axis_tready(m_axis_tready),
        .decided_header(decided_header), .z(z), .commit(commit), .bad_stage7(bad_stage7), .update(update),
        .exemplars(exemplars), .mistakes(mistakes), .updates(updates), .out_valid(out_valid), .out_z(out_z),
        .out_flags(out_flags), .out_bad(out_bad), .unsent_results(unsent_results));
    initial if (`SMALL30_POWER_UP) {axil_busy, axil_write, axil_write_ready, axil_read_ready, host_write, host_valid,
        axil_bvalid, axil_rvalid, axil_slverr, axil_rdata, in_flushing, in_partial, in_valid, in_position, in_dropping}
        = 0;
    initial if (`SMALL30_POWER_UP) in_head = 1'b1;
    wire unused = &{s_axil_awaddr[11:10], s_axil_araddr[11:10], s_axil_awprot, s_axil_arprot};
endmodule

// Decodes each register access, gives it its place between two exemplars, and holds the registers.
module small30_host_access (
    input  wire         aclk, aresetn, host_valid, host_write, host_whole_word, frame_valid, in_bad,
    input  wire [5:0]   in_faults,
    input  wire [9:0]   host_address,
    input  wire [31:0]  host_write_data,
    input  wire         weights_settled, occupied, in_ready,  // from sequencer
    input  wire         read_back, saturations_pending, clearing, unwritten,  // from weights
    input  wire [31:0]  saturations,              // from weights
    input  wire         unsent_results,           // from results
    input  wire [31:0]  exemplars, mistakes, updates,  // from results
    output reg          host_weight, host_bias,   // what the access is for; none, if it is refused
    output wire         host_refused, host_done, hold, clear_command, use_margin, freeze,
    output reg          host_grant,               // pulse: it has this cycle's slot in the pipeline
    output reg          host_barrier,             // pulse: it also writes, so exemplars in flight start again
    output reg  [27:0]  margin,
    output wire [31:0]  register_word             // zero unless a register is read
);
    localparam REGION_LOW = 8, REGION_WIDTH = 2, SPARE_BIT = 7, INDEX_LOW = 2, INDEX_WIDTH = 5, HOLD_BIT = 3,
        CLEAR_BIT = 2, USE_MARGIN_BIT = 1, FREEZE_BIT = 0;
    localparam [3:0] CONTROL_REGISTER = 4'd8, ERRORS_REGISTER = 4'd10, MARGIN_REGISTER = 4'd11, STATUS_REGISTER = 4'd9,
        EXEMPLARS_REGISTER = 4'd12, MISTAKES_REGISTER = 4'd13, UPDATES_REGISTER = 4'd14, SATURATIONS_REGISTER = 4'd15;
    localparam [1:0] WEIGHTS_REGION = 2'd2, BIASES_REGION = 2'd1, REGISTERS_REGION = 2'd0;
    localparam [4:0] INDEX_END = 5'd30, CONTROL_STORED_MASK = 5'b01011;
    localparam [31:0] ID = 32'h48575001, INPUTS = 32'd30, SHAPE = 32'h10001, BANKS = 32'd1, MAX_EVENTS = 32'd0,
        INPUT_FORMAT = 32'h10508, WEIGHT_FORMAT = 32'h10510, RATE = 32'd32;
    reg host_decoded, host_pending, host_register_done;  // an access is decoded, waits for its turn, and is done
    reg host_register;                            // what the access is for; none, if it is refused
    reg host_strobe;                              // pulse: the access takes effect
    wire [3:0] register_number = host_address[5:2];
    wire fits_register = ((register_number == CONTROL_REGISTER) & (~|host_write_data[31:5])) |
        (register_number == ERRORS_REGISTER) | ((register_number == MARGIN_REGISTER) & (~|host_write_data[31:28]));
    wire fits_weight = ~host_write | (host_whole_word & ((~|host_write_data[31:15]) | (&host_write_data[31:15])));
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
                host_weight <= (host_address[REGION_LOW +: REGION_WIDTH] == WEIGHTS_REGION) & ~host_address[SPARE_BIT] &
                    (host_address[INDEX_LOW +: INDEX_WIDTH] < INDEX_END) & fits_weight;
                host_bias <= (host_address[REGION_LOW +: REGION_WIDTH] == BIASES_REGION) & ~host_address[SPARE_BIT] &
                    (~|host_address[INDEX_LOW +: INDEX_WIDTH]) & fits_weight;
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
    wire busy = occupied | unsent_results | saturations_pending | clearing | unwritten;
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
            read_margin <= (host_register & (register_number == MARGIN_REGISTER)) ? {4'd0, margin} : 32'd0;
            read_exemplars <= (host_register & (register_number == EXEMPLARS_REGISTER)) ? exemplars : 32'd0;
            read_mistakes <= (host_register & (register_number == MISTAKES_REGISTER)) ? mistakes : 32'd0;
            read_updates <= (host_register & (register_number == UPDATES_REGISTER)) ? updates : 32'd0;
            read_saturations <= (host_register & (register_number == SATURATIONS_REGISTER)) ? saturations : 32'd0;
            if (register_write & (register_number == CONTROL_REGISTER))
                control <= host_write_data[4:0] & CONTROL_STORED_MASK;
            if (register_write & (register_number == MARGIN_REGISTER)) margin <= host_write_data[27:0];
        end
        if (bad_packet | host_strobe) errors <= ((register_write & (register_number == ERRORS_REGISTER)) ?
            (errors & ~host_write_data[6:0]) : errors) | {host_strobe & host_refused, in_faults & {6{bad_packet}}};
        if (!aresetn) {control, margin, errors} <= 0;
    end
    initial if (`SMALL30_POWER_UP) {host_grant, host_barrier, margin, host_decoded, host_pending, host_strobe,
        host_register_done, control, errors} = 0;
    wire unused = &host_address[1:0];
endmodule

// The replay buffer, and the choice of what enters the pipeline in each cycle.
// A frame is fetched in stage 0, meets its weights in stage 4, and is decided in stage 7. Exemplars follow each other
// on the guess that none will learn, and each stays in the buffer until it commits, and long enough after for a
// refetch. When one does learn, those behind it were summed on old weights: `rewind` empties the pipeline, and they are
// summed anew while a refetch of that exemplar updates the weights. The first of them takes each row as it is written;
// if one of its frames is late or bad, `restart` has it wait. A host write, or a full result queue, rewinds in the same
// way but with no refetch.
module small30_sequencer (
    input  wire         aclk, aresetn, frame_valid, in_bad, frame_last, in_head, in_partial,
    input  wire [7:0]   in_data,
    input  wire         host_barrier, host_grant, hold,  // from host_access
    input  wire         unwritten, clearing,      // from weights
    input  wire         unsent_results, learns,   // from results, rule
    output wire [10:0]  frame_data,               // the frame in stage 1
    output wire         summing_stage1, summing_stage5, head_stage5, last_stage5, summing_stage6, last_stage6,
        bad_stage6, bad_stage7, head_stage1, updating_stage4, refetch_head_stage4, occupied,
    output wire         commit,                   // pulse: the decided exemplar's result is final
    output wire         update,                   // pulse: that exemplar also learns
    output reg          refetching,               // a frame of the exemplar that learns is fetched, for its update
    output reg          refetch_head,
    output wire [7:0]   refetched_stage2,
    output reg          in_ready,                 // it falls a cycle late, and still leaves two slots free
    output wire         weights_settled           // no update is under way, so the host may have a slot
);
    localparam [5:0] NEARLY_FULL = 6'd61;
    reg [5:0] buffer_write;                      // where the next frame goes; a free slot, so it is written every cycle
    reg [17:0] frame_flags;                       // {bad, last, head} of each frame, from stage 2 on
    reg [6:0] summing;                            // bit k: stage k + 1 holds a frame that is being summed
    reg waiting_for_sink;                         // the result queue was full, and still is
    reg [5:0] decided_frames;
    reg [5:0] buffer_oldest;                 // the oldest uncommitted frame; a rewind takes it before a commit moves it
    reg [5:0] refetch_address;                    // the learner's next frame; until then, the buffer must keep it
    reg [3:0] updating_stages;                // bit k: stage k + 2 holds a frame of the update, which starts in stage 1
    wire updating_stage3, updating_stage2, fetch;
    reg restart;                      // the next exemplar must not start yet, or has fallen out of step with the update
    reg [5:0] buffer_read;                        // the next frame to fetch
    wire frame_moves = frame_valid & in_ready;
    // 64 words are used; declared this deep, it gets a block RAM
    small30_sync_ram #(.WIDTH(11), .ADDRESS_BITS(8)) u_buffer_data_ram (.aclk(aclk),
        .write_address({2'd0, buffer_write}), .write_data({in_bad, frame_last, in_head, in_data}), .read_enable(fetch),
        .read_address({2'd0, buffer_read}), .read_data(frame_data));
    wire summing_stage7 = summing[6];
    wire bad_stage1 = frame_data[10];
    wire last_stage7 = frame_flags[16];
    wire decided = summing_stage7 & last_stage7;
    assign commit = decided & ~unsent_results & ~host_barrier;
    assign update = commit & learns;
    wire no_room = decided & unsent_results;      // it is summed again once the sink has taken a result
    wire [5:0] buffer_next = buffer_read + 6'd1;
    wire rewind = update | no_room | host_barrier | restart;
    // A write has not yet reached the RAM
    wire weights_stale = unwritten | refetching | updating_stage2 | updating_stage3;
    wire available = buffer_read != buffer_write;
    wire fetch_held = waiting_for_sink | host_grant | hold | clearing | unwritten | restart;
    assign fetch = available & ~fetch_held;
    wire [5:0] buffer_used = buffer_write - refetch_address;
    wire deciding_next = summing_stage6 & last_stage6 & ~bad_stage6;  // an update would need the next cycle's slot
    assign weights_settled = ~(update | deciding_next | weights_stale | clearing);
    assign occupied = frame_valid | in_partial | available | (|summing) | refetching | (|updating_stages);
    assign summing_stage1 = summing[0], summing_stage5 = summing[4], head_stage5 = frame_flags[9],
        last_stage5 = frame_flags[10], summing_stage6 = summing[5], last_stage6 = frame_flags[13],
        bad_stage6 = frame_flags[14], bad_stage7 = frame_flags[17], head_stage1 = frame_data[8];
    always @(posedge aclk) begin
        buffer_write <= buffer_write + {5'd0, frame_moves};
        frame_flags <= {frame_flags[14:0], frame_data[10:8]};
        summing <= rewind ? 7'd0 : {summing[5:0], fetch};
        waiting_for_sink <= no_room | (waiting_for_sink & unsent_results);
        decided_frames <= (rewind | commit) ? 6'd1 : summing_stage7 ? (decided_frames + 6'd1) : decided_frames;
        buffer_read <= rewind ? buffer_oldest : fetch ? buffer_next : buffer_read;
        in_ready <= buffer_used < NEARLY_FULL;
        if (commit) buffer_oldest <= buffer_oldest + decided_frames;
        if (!aresetn) {buffer_write, summing, waiting_for_sink, buffer_oldest, buffer_read, in_ready} <= 0;
        if (!aresetn) decided_frames <= 6'd1;
    end

    // The update reads its own copy of the buffer, two cycles ahead of the next exemplar's frames
    reg [2:0] refetch_head_stages;
    wire [5:0] refetch_next = refetch_address + 6'd1;
    wire refetch_last = buffer_oldest == refetch_next;
    // 64 words are used; declared this deep, it gets a block RAM
    small30_sync_ram #(.WIDTH(8), .ADDRESS_BITS(8)) u_buffer_copy_ram (.aclk(aclk),
        .write_address({2'd0, buffer_write}), .write_data(in_data), .read_enable(refetching),
        .read_address({2'd0, refetch_address}), .read_data(refetched_stage2));
    assign updating_stage3 = updating_stages[1], updating_stage4 = updating_stages[2],
        updating_stage2 = updating_stages[0], refetch_head_stage4 = refetch_head_stages[2];
    always @(posedge aclk) begin
        refetch_address <= refetching ? refetch_next : buffer_oldest;
        refetching <= update | (refetching & ~refetch_last);
        updating_stages <= {updating_stages[2:0], refetching};
        refetch_head <= ~refetching | refetch_last;
        refetch_head_stages <= {refetch_head_stages[1:0], refetch_head};
        restart <= update | (updating_stage3 & (restart | ~(summing_stage1 & ~bad_stage1)));
        if (!aresetn) {refetch_address, refetching, updating_stages, restart} <= 0;
    end
    initial if (`SMALL30_POWER_UP) {refetching, in_ready, buffer_write, summing, waiting_for_sink, buffer_oldest,
        refetch_address, updating_stages, restart, buffer_read} = 0;
    initial if (`SMALL30_POWER_UP) decided_frames = 6'd1;
    wire unused = frame_flags[15];
endmodule

// The weights and biases, and all that changes them: updates, host writes and clearing.
module small30_weights (
    input  wire         aclk, aresetn, host_valid, host_write,
    input  wire [9:0]   host_address,
    input  wire [31:0]  host_write_data,
    input  wire         clear_command, host_grant, host_weight, host_bias,  // from host_access
    // From sequencer
    input  wire         refetching, refetch_head, head_stage1, summing_stage1, updating_stage4, refetch_head_stage4,
    input  wire [7:0]   refetched_stage2,         // from sequencer
    input  wire [10:0]  frame_data,               // from sequencer
    input  wire         step_up,                  // from rule
    output reg          clearing,                 // weights are being initialised, and exemplars wait
    output reg  [7:0]   x_stage4,
    output reg  [15:0]  bias, read_stage1,
    output reg  [15:0]  weight_newest,            // to be summed: the row being written, or else the one that was read
    output wire         saturations_pending,      // SATURATIONS is not yet up to date
    output reg  [31:0]  saturations,
    output reg          read_back,                // pulse: the host's access to a weight is done
    output wire         unwritten
);
    localparam WEIGHT_BITS = 16, ROW_LOW = 2, ROW_WIDTH = 5;
    localparam [7:0] BIAS_STEP = 8'd32;

    // On a refetch each adder moves its weight. Overridden, it gives 0 and `stored_value` is stored
    reg [3:0] clearing_late, host_slot_late;
    reg [4:0] sweep_row, row, address;
    reg [14:0] weight_address;
    wire [WEIGHT_BITS-1:0] weight_read, weight_stepped, bias_stepped;
    reg [WEIGHT_BITS-1:0] weight, weight_new;
    reg [7:0] x_stage2, x_stage3, refetched_stage3, refetched_stage4;
    reg [WEIGHT_BITS-1:0] stored_value;           // what the host writes, ORed in; zero at other times
    reg overriding;                               // the host or the sweep writes, so the adders give zero
    reg weight_chosen, bias_chosen;               // the host addresses it
    wire weight_overflows, bias_overflows;
    reg weight_strobe, weight_clipped, bias_clipped;
    wire host_slot = host_grant & (host_weight | host_bias);
    wire storing_stage1 = host_slot_late[0] & host_write;
    wire storing_stage2 = host_slot_late[1] & host_write;
    wire storing_stage3 = host_slot_late[2] & host_write;
    wire storing_stage4 = host_slot_late[3] & host_write;
    wire row_head = refetching ? refetch_head : head_stage1;
    wire weight_reading = ~(weight_strobe & (address == weight_address[14:10]));  // no read meets a write
    // 32 words are used; declared this deep, it gets a block RAM
    small30_sync_ram2 #(.WIDTH(16), .ADDRESS_BITS(8)) u_weight_ram (.aclk(aclk), .write_enable(weight_strobe),
        .write_address({3'd0, weight_address[14:10]}), .write_data(weight_new), .read_enable(weight_reading),
        .read_address({3'd0, address}), .read_data(weight_read));
    wire writing = updating_stage4 | overriding;  // one enable for all, so that a simulator can skip them
    small30_update_adder u_weight_update_adder (.weight(weight), .step(refetched_stage4), .up(step_up),
        .enable(~overriding), .new_weight(weight_stepped), .clipped(weight_overflows));
    small30_update_adder u_bias_update_adder (.weight(bias), .step(BIAS_STEP), .up(step_up), .enable(~overriding),
        .new_weight(bias_stepped), .clipped(bias_overflows));
    always @(posedge aclk) begin
        clearing_late <= {clearing_late[2:0], clearing};
        clearing <= clear_command | (clearing & ~(clearing_late[0] & (sweep_row == 5'd30)));
        address <= (host_slot_late[0] | clearing_late[0]) ? (host_slot_late[0] ? host_address[ROW_LOW +: ROW_WIDTH] :
            sweep_row) : row;
        weight_address <= {weight_address[9:0], address};
        weight <= weight_read;
        x_stage2 <= frame_data[7:0];
        x_stage3 <= x_stage2;
        x_stage4 <= x_stage3;
        refetched_stage3 <= refetched_stage2;
        refetched_stage4 <= refetched_stage3;
        stored_value <= storing_stage3 ? host_write_data[15:0] : 16'd0;
        overriding <= storing_stage3 | clearing_late[2];
        weight_strobe <= (updating_stage4 & ~refetch_head_stage4) | (weight_chosen & storing_stage4) | clearing_late[3];
        weight_newest <= weight_strobe ? weight_new : weight_read;
        if (clearing_late[0]) sweep_row <= sweep_row + 5'd1;
        if (host_valid) begin
            host_slot_late <= {host_slot_late[2:0], host_slot};
            weight_chosen <= host_slot_late[2] & host_weight;
            bias_chosen <= host_slot_late[2] & host_bias;
        end
        if (summing_stage1 | refetching) row <= row_head ? 5'd0 : (row + 5'd1);
        if (writing) begin
            weight_new <= weight_stepped | stored_value;
            weight_clipped <= ~refetch_head_stage4 & weight_overflows;
            bias_clipped <= refetch_head_stage4 & bias_overflows;
            if ((updating_stage4 & refetch_head_stage4) | (bias_chosen & storing_stage4) | clearing_late[3])
                bias <= bias_stepped | stored_value;
        end
        if (!aresetn) {clearing_late, sweep_row, host_slot_late, overriding, weight_strobe} <= 0;
        if (!aresetn) clearing <= 1'b1;
    end

    // Count the weights that saturated
    reg clipped_fresh;
    reg [1:0] clipped_stages;                     // follows the flags through the adders
    reg [1:0] clipped_count1;
    wire [1:0] clipped_flags = {bias_clipped, weight_clipped};  // padded to whole groups
    assign saturations_pending = clipped_fresh | (|clipped_stages);
    wire any_clipped = clipped_fresh & (|clipped_flags);
    wire adding = any_clipped | (|clipped_stages);
    always @(posedge aclk) begin
        clipped_fresh <= updating_stage4;
        if (saturations_pending) begin
            clipped_stages <= {clipped_stages[0], any_clipped};
            if (adding) begin
                clipped_count1 <= {1'b0, clipped_flags[0]} + {1'b0, clipped_flags[1]};
                if (clipped_stages[0]) saturations <= saturations + {30'd0, clipped_count1};
            end
        end
        if (!aresetn) {clipped_fresh, clipped_stages, saturations} <= 0;
    end

    // Read a weight for the host: an OR of all, each masked unless it is chosen
    wire [WEIGHT_BITS-1:0] masked [0:1];
    assign masked[0] = weight & {16{weight_chosen}};
    assign masked[1] = bias & {16{bias_chosen}};
    assign unwritten = storing_stage1 | storing_stage2 | storing_stage3 | (|clearing_late[2:0]);
    always @(posedge aclk) begin
        if (host_valid) begin
            read_stage1 <= masked[0] | masked[1];
            read_back <= host_slot_late[3];
        end
        if (!aresetn) read_back <= 0;
    end
    initial if (`SMALL30_POWER_UP) {saturations, read_back, clearing_late, sweep_row, host_slot_late, overriding,
        weight_strobe, clipped_fresh, clipped_stages} = 0;
    initial if (`SMALL30_POWER_UP) clearing = 1'b1;
    wire unused = &{host_address[9:7], host_address[1:0], host_write_data[31:16], frame_data[10:8]};
endmodule

// z = b + sum(w * x), exact: the products, then a tree of adders.
module small30_summed_input (
    input  wire         aclk,
    input  wire [7:0]   x_stage4,                 // from weights
    input  wire [15:0]  weight_newest, bias,      // from weights
    input  wire         summing_stage5, head_stage5,  // from sequencer
    output reg  [27:0]  total
);
    localparam PRODUCT_BITS = 24, WEIGHT_BITS = 16;
    reg [PRODUCT_BITS-1:0] product;
    reg [WEIGHT_BITS-1:0] bias_delay1;
    wire [20:0] bias_term = {bias_delay1, 5'd0};  // aligned with the products
    always @(posedge aclk) begin
        product <= $signed(weight_newest) * $signed(x_stage4);
        bias_delay1 <= bias;
        if (summing_stage5) total <= head_stage5 ? {{7{bias_term[20]}}, bias_term} :
            (total + {{4{product[23]}}, product});
    end
endmodule

// The learning rule: which units take a step. It decides in stage 7.
module small30_rule (
    input  wire         aclk,
    // From sequencer
    input  wire         head_stage1, summing_stage5, last_stage5, bad_stage6, summing_stage6, last_stage6, update,
    input  wire [10:0]  frame_data,               // from sequencer
    input  wire         use_margin, freeze,       // from host_access
    input  wire [27:0]  margin,                   // from host_access
    input  wire [27:0]  total,                    // from summed_input
    output reg  [27:0]  z,
    output reg          learns,                   // the unit is wrong, or right by no more than the margin
    output wire [1:0]   decided_header,           // {learn, label}
    output reg          step_up                   // the decision, held through the refetch
);
    localparam LEARN_BIT = 7, LABEL_LOW = 0;
    reg [1:0] header_label;
    reg [11:0] headers;                           // {learn, label} of each frame; stage 2 is lowest
    reg [28:0] offset;                            // moves the threshold against the target; ~margin is -margin - 1
    reg target;                                   // the unit should fire
    reg up;                                       // `target`, a stage later: an update adds the inputs
    wire [1:0] present_label = head_stage1 ? {frame_data[LEARN_BIT], frame_data[LABEL_LOW]} : header_label;
    wire label_stage5 = headers[6];
    wire [29:0] offset_z = {{2{total[27]}}, total} + {offset[28], offset};
    wire fires_with_margin = ~offset_z[29];       // z against that threshold
    wire learn_stage6 = headers[9];
    wire may_learn = learn_stage6 & ~freeze & ~bad_stage6;
    assign decided_header = headers[11:10];
    always @(posedge aclk) begin
        header_label <= present_label;
        headers <= {headers[9:0], present_label};
        if (summing_stage5 & last_stage5) begin
            offset <= use_margin ? (label_stage5 ? ~{1'b0, margin} : {1'b0, margin}) : 29'd0;
            target <= label_stage5;
        end
        if (summing_stage6 & last_stage6) begin
            z <= bad_stage6 ? 28'd0 : total;
            learns <= may_learn & (target != fires_with_margin);
            up <= target;
        end
        if (update) step_up <= up;
    end
    wire unused = &{frame_data[10:8], frame_data[6:1], offset_z[28:0]};
endmodule

// Counts each committed exemplar, and queues its result for the sink.
module small30_results (
    input  wire         aclk, aresetn, m_axis_tready,
    input  wire [1:0]   decided_header,           // from rule
    input  wire [27:0]  z,                        // from rule
    input  wire         commit, bad_stage7, update,  // from sequencer
    output reg  [31:0]  exemplars, mistakes, updates,
    output reg          out_valid,
    output reg  [27:0]  out_z,
    output reg  [1:0]   out_flags,                // {bad, updated}, and above them any winner
    output wire         out_bad,
    output reg          unsent_results            // committed, and not yet taken by the sink
);
    wire mistaken = decided_header[1] & (~z[27] != decided_header[0]);
    assign out_bad = out_flags[1];
    always @(posedge aclk) begin
        out_valid <= commit | (out_valid & ~m_axis_tready);
        unsent_results <= (unsent_results + commit) - (out_valid & m_axis_tready);
        if (commit) begin
            out_z <= z;
            out_flags <= {bad_stage7, update};
            if (!bad_stage7) exemplars <= exemplars + 32'd1;
            if (~bad_stage7 & mistaken) mistakes <= mistakes + 32'd1;
            if (update) updates <= updates + 32'd1;
        end
        if (!aresetn) {exemplars, mistakes, updates, out_valid, out_z, out_flags, unsent_results} <= 0;
    end
    initial if (`SMALL30_POWER_UP) {exemplars, mistakes, updates, out_valid, out_z, out_flags, unsent_results} = 0;
endmodule

// 2 ** ADDRESS_BITS words. A read takes a cycle, and gives the old word if it meets a write.
module small30_sync_ram #(parameter WIDTH = 11, parameter ADDRESS_BITS = 8) (
    input  wire         aclk,
    input  wire [ADDRESS_BITS-1:0] write_address,
    input  wire [WIDTH-1:0] write_data,
    input  wire         read_enable,
    input  wire [ADDRESS_BITS-1:0] read_address,
    output reg  [WIDTH-1:0] read_data
);
    reg [WIDTH-1:0] memory [0:2**ADDRESS_BITS-1];
    always @(posedge aclk) begin
        memory[write_address] <= write_data;
        if (read_enable) read_data <= memory[read_address];
    end
endmodule

// 2 ** ADDRESS_BITS words. A read takes a cycle, and gives the old word if it meets a write.
module small30_sync_ram2 #(parameter WIDTH = 16, parameter ADDRESS_BITS = 8) (
    input  wire         aclk, write_enable,
    input  wire [ADDRESS_BITS-1:0] write_address,
    input  wire [WIDTH-1:0] write_data,
    input  wire         read_enable,
    input  wire [ADDRESS_BITS-1:0] read_address,
    output reg  [WIDTH-1:0] read_data
);
    reg [WIDTH-1:0] memory [0:2**ADDRESS_BITS-1];
    always @(posedge aclk) begin
        if (write_enable) memory[write_address] <= write_data;
        if (read_enable) read_data <= memory[read_address];
    end
endmodule

// One weight's update: weight + step if `up`, else weight - step, saturating. 0 unless `enable`.
module small30_update_adder (
    input  wire [15:0]  weight,
    input  wire [7:0]   step,
    input  wire         up, enable,
    output wire [15:0]  new_weight,
    output wire         clipped                   // the sum did not fit
);
    wire [7:0] operand = up ? step : ~step;       // subtracting is adding the complement, and a carry
    wire [17:0] total_wide = {weight[15], weight, ~up} + {{9{operand[7]}}, operand, ~up};
    wire [16:0] total = total_wide[17:1];
    wire negative = total[16];
    assign clipped = total[15] ^ total[16];
    wire [14:0] largest = (enable & clipped & ~negative) ? 15'h7FFF : 15'd0;
    wire [14:0] in_range = (enable & ~clipped) ? total[14:0] : 15'd0;
    assign new_weight = {enable & negative, in_range | largest};
    wire unused = total_wide[0];
endmodule
`undef SMALL30_POWER_UP
`default_nettype wire
/* verilator lint_on DECLFILENAME */
