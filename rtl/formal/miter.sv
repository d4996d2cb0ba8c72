// A core and a mutant of it, on the same legal traffic, never differ in a handshake or in valid data.
// sim/mutation.py proves this of the mutants that `verify` does not catch. It is enough, and often easier,
// to prove that `mutant_active` never rises.
module miter (input aclk, input [`WHIM_BITS-1:0] whim, input [`MUTANT_BITS-1:0] mutant, output failed, mutant_active);
    `include "bench.svh"
    wire [OUT:0] m;
    wire [33:0] r;
    wire [1:0] b;
    wire [6:0] handshakes;
    mutated mutated (
        .s_axis_tready(handshakes[6]), .s_axil_awready(handshakes[5]), .s_axil_wready(handshakes[4]),
        .s_axil_arready(handshakes[3]), .m_axis_tvalid(handshakes[2]), .s_axil_bvalid(handshakes[1]),
        .s_axil_rvalid(handshakes[0]), .m_axis_tlast(m[OUT]), .m_axis_tdata(m[OUT-1:0]),
        .s_axil_rresp(r[33:32]), .s_axil_rdata(r[31:0]), .s_axil_bresp(b), .*
    );
    assign failed = aresetn && (
        handshakes != {s_axis_tready, s_axil_awready, s_axil_wready, s_axil_arready,
                       m_axis_tvalid, s_axil_bvalid, s_axil_rvalid}
        || m_axis_tvalid && m != {m_axis_tlast, m_axis_tdata}
        || s_axil_bvalid && b != s_axil_bresp
        || s_axil_rvalid && r != {s_axil_rresp, s_axil_rdata}
    );
endmodule
