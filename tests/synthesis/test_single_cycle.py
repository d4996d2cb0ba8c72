"""The design that fast30 is compared with must learn exactly, or the comparison means nothing."""

from pathlib import Path

import numpy as np
import pytest

from hwperceptron import Exemplars
from hwperceptron._support import tools
from hwperceptron.design import Design
from hwperceptron.spec import REFERENCE_CORES

SOURCE = Path(__file__).parents[2] / "sim" / "single_cycle.v"
COUNT = 400
BENCH = """
module bench;
    reg aclk = 0, aresetn = 0;
    reg [247:0] exemplars [0:%(count)d-1], exemplar = 0;
    wire signed [27:0] z;
    wire fire;
    integer n;
    single_cycle #(.WEIGHT_BITS(%(bits)d)) dut (
        aclk, aresetn, exemplar[247:8], exemplar[0], exemplar[1], z, fire);
    initial begin
        $readmemh("exemplars.hex", exemplars);
        for (n = 0; n < %(count)d; n = n + 1) begin
            #1 aclk = 1;
            #1 {aclk, aresetn, exemplar} = {2'b01, exemplars[n]};
            #1 $display(z, " ", fire);
        end
    end
endmodule
"""


@pytest.mark.parametrize("bits", [16, 9])
def test_it_gives_the_golden_models_sums(bits, tmp_path, need):
    need("iverilog", "vvp")
    spec, random = REFERENCE_CORES["fast30"].replace(weight_format=f"s{bits}/5"), np.random.default_rng(0)
    codes = random.integers(-128, 128, (COUNT, spec.inputs)).astype(np.int8)
    labels, learn = random.integers(2, size=COUNT), random.random(COUNT) < 0.8
    golden = Design.of(spec).golden()
    due = golden.present(Exemplars.quantise(spec, codes / 32, labels, learn), np.arange(COUNT))
    assert due.updated.sum() > 100 and bool(golden.layers[0].count("saturations")) == (bits == 9)

    lines = (
        f"{x[::-1].tobytes().hex()}{header:02x}\n"
        for x, header in zip(codes, labels + 2 * learn, strict=True)
    )
    (tmp_path / "exemplars.hex").write_text("".join(lines))
    (tmp_path / "bench.v").write_text(BENCH % {"count": COUNT, "bits": bits})
    tools.run(["iverilog", "-g2005", "-o", "bench", "bench.v", str(SOURCE)], tmp_path)
    z, fire = np.array(tools.run(["vvp", "-n", "bench"], tmp_path).stdout.split(), int).reshape(-1, 2).T
    assert (z * spec.z_step).tolist() == due.z[:, 0].tolist()
    assert fire.tolist() == due.fire[:, 0].tolist()
