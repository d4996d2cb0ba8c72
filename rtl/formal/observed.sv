// All that the masters can see of a core: its handshakes, and its data while they are valid.
// sim/mutation.py proves that a mutant which `verify` does not catch shows them the same as the sound core.
module observed (input aclk, input [`WHIM_BITS-1:0] whim, input [`MUTANT_BITS-1:0] mutant, output [`OUT_BITS+43:0] seen);
    `include "bench.svh"
    assign seen = !aresetn ? 0 : {
`ifndef FROZEN
        s_axil_awready, s_axil_wready, s_axil_arready,
        s_axil_bvalid ? {1'b1, s_axil_bresp} : 3'b0,
        s_axil_rvalid ? {1'b1, s_axil_rresp, s_axil_rdata} : 35'b0,
`endif
        s_axis_tready,
        m_axis_tvalid ? {1'b1, m_axis_tlast, m_axis_tdata} : {(OUT + 2){1'b0}}
    };
endmodule
