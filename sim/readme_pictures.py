"""Make the README's pictures: screenshots of parts of two report pages, taken with headless Chromium.

python sim/readme_pictures.py docs/images [--browser chromium]
"""

import argparse
import dataclasses
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from hwperceptron import train
from hwperceptron.report import report_page
from hwperceptron.report.page import Page

WIDTH, HEIGHT, MARGIN = 1140, 1400, 20
FLAGS = (
    "--headless --no-sandbox --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    f"--disable-component-update --disable-sync --hide-scrollbars --window-size={WIDTH},{HEIGHT}"
)


def screenshot(page: Page, hidden: str, browser: str, path: Path) -> None:
    """`hidden` is a CSS selector of what to leave out."""
    with tempfile.TemporaryDirectory() as scratch:
        source, shot = Path(scratch, "page.html"), Path(scratch, "shot.png")
        html = page.html().replace("</style>", f"{hidden} {{ display: none; }}</style>")
        source.write_text(html, encoding="utf-8")
        options = [*FLAGS.split(), f"--user-data-dir={scratch}/profile", f"--screenshot={shot}"]
        subprocess.run([browser, *options, source.as_uri()], check=True, capture_output=True, timeout=120)
        image = Image.open(shot).convert("RGB")
    pixels = np.asarray(image)
    bottom = int(np.flatnonzero((pixels != pixels[-1, 0]).any(axis=(1, 2))).max()) + MARGIN
    image.crop((0, 0, WIDTH, bottom)).save(path, optimize=True)
    print(f"{path}: {path.stat().st_size // 1000} kB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--browser", default="chromium", help="Chromium or Chrome")
    args = parser.parse_args()
    if not shutil.which(args.browser):
        parser.error(f"{args.browser} was not found; install Chromium, or name it with --browser")
    args.folder.mkdir(parents=True, exist_ok=True)

    page = report_page(train("breast_cancer", holdout=0.2))
    figures = [page.sections["Learning"][0], page.sections["Weights"][0]]
    top = dataclasses.replace(page, notes=[], sections={"Learning": figures})
    screenshot(top, "nav, section > h2, footer", args.browser, args.folder / "report.png")

    page = report_page(train("and"))
    geometry = dataclasses.replace(page, sections={"Geometry": page.sections["Geometry"]})
    screenshot(geometry, "header, .tiles, section > h2, footer", args.browser, args.folder / "geometry.png")


if __name__ == "__main__":
    main()
