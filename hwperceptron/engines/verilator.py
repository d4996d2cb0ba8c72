"""The exported Verilog on Verilator."""

import platform
from pathlib import Path

from hwperceptron._support import cache, tools
from hwperceptron.engines.piped import PipedEngine
from hwperceptron.engines.shell import TOP
from hwperceptron.engines.verilog_shell import VerilogShell

_MAIN = f"""\
#include "V{TOP}.h"
#include "verilated.h"

int main() {{
    VerilatedContext context;
    V{TOP} shell(&context);
    for (shell.tick = 1; !context.gotFinish(); shell.tick = !shell.tick) shell.eval();
}}
"""

_VERILATE = (
    *("verilator", "--cc", "-O3", "--default-language", "1364-2005", "--Mdir", "."),
    # The shell writes memories that the design also writes, and lint is not this engine's job.
    *("-Wno-fatal", "-Wno-lint", "-Wno-style", "-Wno-BLKANDNBLK", "-Wno-MULTIDRIVEN"),
    *("--top-module", TOP, "design.v"),
)

_MAKEFILE = f"""\
# main.cpp joins the design's own files, so that the compiler reads Verilator's headers once for all.
VM_FAST = main
include V{TOP}.mk
OPT_FAST = -O1
OPT_GLOBAL = -O0

runtime.a: $(VK_GLOBAL_OBJS)
\t$(AR) -rcs $@ $^

simulator: $(VK_OBJS)
\t$(LINK) $(LDFLAGS) $^ runtime.a $(LDLIBS) -o $@
"""


class VerilatorEngine(PipedEngine):
    _shell_type = VerilogShell

    def _build(self, source: str, folder: Path) -> list[str]:
        toolchain = (tools.run(["verilator", "--version"]).stdout, platform.platform())
        key = (*toolchain, *_VERILATE, _MAKEFILE, _MAIN, source)
        program = folder / "simulator"
        program.write_bytes(cache.cached("verilator", key, lambda: _simulator(source, folder, toolchain)))
        program.chmod(0o700)
        return [str(program)]


def _simulator(source: str, folder: Path, toolchain: tuple[str, ...]) -> bytes:
    """All designs share one build of Verilator's runtime, which takes longer than a small design."""
    tools.find("make")
    for name, text in {"design.v": source, "main.cpp": _MAIN, "Makefile": _MAKEFILE}.items():
        (folder / name).write_text(text, encoding="utf-8")
    tools.run(_VERILATE, folder)
    recipe = tools.run(["make", "--dry-run", "--no-print-directory", "runtime.a"], folder).stdout
    runtime = cache.cached("verilator", (*toolchain, recipe), lambda: _make("runtime.a", folder))
    (folder / "runtime.a").write_bytes(runtime)
    return _make("simulator", folder)


def _make(target: str, folder: Path) -> bytes:
    tools.run(["make", "-j", "2", target], folder)
    return (folder / target).read_bytes()
