"""A bare core as a Tiny Tapeout project for SKY130, in the layout of their Verilog template."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from hwperceptron._support import files
from hwperceptron._support.file_names import MODEL_FILE, PROJECT_INFO
from hwperceptron._support.words import counted, printable
from hwperceptron.area.bare import cell_area
from hwperceptron.design import Design
from hwperceptron.errors import InputError
from hwperceptron.export import tables
from hwperceptron.export.datasheet import model_tables, summary_table
from hwperceptron.export.exchanges import exchanges
from hwperceptron.export.hdl import core_verilog
from hwperceptron.export.names import DEFAULT_NAME, check_name
from hwperceptron.export.ports import ports
from hwperceptron.export.render import markdown, render
from hwperceptron.export.testbench import EXPECTED
from hwperceptron.hdl.verilog import NO_POWER_UP
from hwperceptron.model import Model
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.layout import exemplar_layout, result_layout

DEFAULT_AUTHOR = "Anonymous"
SHUTTLE = "ttsky26d"  # the tag of Tiny Tapeout's GitHub actions
CLOCK_HZ = 10_000_000  # slow enough that the adders can stay small

TILES = {
    "1x1": (161.00, 111.52),
    "1x2": (161.00, 225.76),
    "2x2": (334.88, 225.76),
    "3x2": (508.76, 225.76),
    "4x2": (682.64, 225.76),
    "6x2": (1030.40, 225.76),
    "8x2": (1378.16, 225.76),
}
"""Width and height in micrometres."""

FILL = 0.5
"""The share that our cells may take. Placement allows 60%, of which margins, taps and buffers take some."""

_MOST_AUTHOR = 200  # characters
_BENCH = "tb"  # the template's name for the test's top module
_CONTROL_PINS = (
    *("packet_valid", "packet_last", "packet_weight", "result_ready"),
    *("packet_ready", "result_valid", "result_last"),
)
"""Those on `uio`, from bit 0."""

_TEMPLATES = {
    str(PROJECT_INFO): "info.yaml",
    "README.md": "readme.md",
    "docs/info.md": "info.md",
    "src/project.v": "project.v",
    "src/config.json": "config.json",
    "test/Makefile": "makefile",
    "test/tb.v": "tb.v",
    "test/test.py": "test.py",
    "test/exchanges.txt": "exchanges.txt",
    "test/requirements.txt": "requirements.txt",
    ".gitignore": "gitignore",
    **{f".github/workflows/{job}.yaml": f"{job}.yaml" for job in ("test", "docs", "gds")},
}


class Fit(NamedTuple):
    area: int  # estimated, in square micrometres of cells
    tiles: str

    def __str__(self) -> str:
        width, height = TILES[self.tiles]
        share = self.area / (width * height)
        return f"{self.tiles}, of which about {round(self.area, -2):,} um2 of cells fill {share:.0%}"


def fit(design: Design) -> Fit:
    """The fewest tiles that should hold it."""
    area = cell_area(design.layer)
    for tiles, (width, height) in TILES.items():
        if area <= FILL * width * height:
            return Fit(area, tiles)
    raise InputError(
        f"this core takes about {round(area, -3):,} um2 of cells, and {tiles} tiles have room for "
        f"{round(FILL * width * height, -3):,.0f}; use fewer inputs or units, or a narrower --weight-format"
    )


def export_tiny_tapeout(
    core: CoreSpec | Model,
    out: str | os.PathLike[str],
    name: str = DEFAULT_NAME,
    author: str = DEFAULT_AUTHOR,
) -> list[Path]:
    """Write the core, on the bus bare, as the project `tt_um_NAME` into the folder `out`.

    Return the files.
    """
    folder, spec = Path(out), Design.given(core).spec
    bare = core.with_core(bus="bare") if isinstance(core, Model) else spec.replace(bus="bare")
    contents = _contents(bare, name, author)
    with files.locked(folder, create=True):
        for other in (MODEL_FILE, EXPECTED):
            if os.path.lexists(folder / other):
                raise InputError(
                    f"{folder} holds {other}, and a Tiny Tapeout project needs its own folder; choose another"
                )
        return files.write_folder(folder, contents)


def _contents(core: CoreSpec | Model, name: str, author: str) -> dict[Path, str]:
    design, model = Design.given(core), core if isinstance(core, Model) else None
    check_name(name)
    if name.lower() == _BENCH:
        raise InputError(f"{name!r} names the project's test bench; use another name, such as {name}_core")
    if not (author := printable(author.strip(), keep="")) or len(author) > _MOST_AUTHOR:
        raise InputError(f"the author's name must have 1 to {_MOST_AUTHOR} characters; give --author another")
    design.layer.check_buildable()
    spec, size = design.spec, fit(design)
    directions = {port.name: port.direction for port in ports(design.netlist())}
    kind = "classifies by fixed weights" if spec.frozen else "learns on the chip"
    shape = f"{counted(spec.inputs, 'input')} and {spec.classes} classes"
    values = {
        "name": name,
        "top": f"tt_um_{name}",
        "spec": spec,
        "design": design,
        "model": model,
        "description": f"A perceptron that {kind}, with {shape}",
        "author_yaml": json.dumps(author, ensure_ascii=False),
        "author_markdown": markdown(author),
        "fit": size,
        "clock_hz": CLOCK_HZ,
        "shuttle": SHUTTLE,
        "control": [
            (bit, pin, directions[pin]) for bit, pin in enumerate(_CONTROL_PINS) if pin in directions
        ],
        "summary": summary_table(design),
        "packet": exemplar_layout(spec),
        "result": result_layout(spec),
        "tables": tables,
        "model_tables": model_tables(model) if model else [],
        "exchanges": list(exchanges(design)),
    }
    texts = {
        Path(path): render(f"tiny_tapeout/{template}", **values) for path, template in _TEMPLATES.items()
    }
    return texts | {Path("src/core.v"): f"`define {NO_POWER_UP}\n{core_verilog(design, name)}"}
