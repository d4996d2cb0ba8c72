"""The exported Verilog on Icarus."""

from pathlib import Path

from hwperceptron._support import tools
from hwperceptron.engines.piped import PipedEngine
from hwperceptron.engines.shell import TOP
from hwperceptron.engines.verilog_shell import VerilogShell

_MAIN = f"""
module main;
    reg tick = 1;
    always #1 tick = ~tick;
    {TOP} shell(tick);
endmodule
"""


class IcarusEngine(PipedEngine):
    _shell_type = VerilogShell

    def _build(self, source: str, folder: Path) -> list[str]:
        (folder / "design.v").write_text(source + _MAIN, encoding="utf-8")
        tools.run(["iverilog", "-g2005", "-s", "main", "-o", "design.vvp", "design.v"], folder)
        return [tools.find("vvp"), "-n", "design.vvp"]
