"""Charts as inline SVG, placed here because importing Matplotlib takes longer than a whole small run."""

import math
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
from numpy.typing import ArrayLike

from hwperceptron.report.words import compact, short
from hwperceptron.spec.formats import Reals

BLUE, ORANGE, GREEN, RED, INK, GREY = "#1f6fd0", "#e8770e", "#1a9560", "#cf3b3b", "#18222e", "#98a3b1"
PALETTE = (BLUE, ORANGE, GREEN, RED, "#8657c9", "#8c5a3c", "#dc62b0", "#4a5868", "#a3a416", "#14aec4")
_GRID, _LABEL = "#e9edf2", "#566273"
_LETTER = 6.6  # pixels, about


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    log: bool = False
    whole: bool = False  # ticks only at whole numbers
    suffix: str = ""
    hidden: bool = False

    @classmethod
    def around(cls, label: str, values: ArrayLike, pad: float = 0.06, **options: Any) -> Self:
        """An axis that holds these values, with a share of their span to spare at each end."""
        low, high = float(np.min(values)), float(np.max(values))
        if options.get("log"):
            spare = max((high / low) ** pad, 1.15)
            return cls(label, low / spare, high * spare, **options)
        spare = (high - low) * pad if high - low > 1e-9 * abs(high) else max(1.0, abs(high) * pad)
        return cls(label, low - spare, high + spare, **options)

    @classmethod
    def from_zero(cls, label: str, values: ArrayLike, **options: Any) -> Self:
        return cls(label, 0, 1.08 * (float(np.max(values)) or 1), **options)

    def share(self, values: ArrayLike) -> Reals:
        """How far along the axis each value lies."""
        warp = np.log if self.log else np.asarray
        low, high = warp(self.low), warp(self.high)
        return np.asarray((warp(np.asarray(values, float)) - low) / (high - low))

    def ticks(self, most: int) -> list[tuple[float, str]]:
        """About so many round values, each with its label."""
        if self.hidden:
            return []
        if self.log and self.high > 5 * self.low:
            decades = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1)
            for leading in ((1, 2, 5), (1, 3), (1,)):
                values = [v for e in decades for d in leading if self.low <= (v := d * 10.0**e) <= self.high]
                if len(values) <= most:
                    break
            values = values[:: -(-len(values) // most)]
        else:
            least = max((self.high - self.low) / most, self.whole)
            unit = 10.0 ** math.floor(math.log10(least))
            step = next(d * unit for d in (1, 2, 5, 10) if d * unit >= least)
            values = [k * step for k in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]
            if len(values) < 2 and least > self.whole:  # one tick gives no scale
                return self.ticks(most + 1)
        digits = next(n for n in range(6, 18) if len({compact(value, n) for value in values}) == len(values))
        return [(value, compact(value, digits) + self.suffix) for value in values]


class Chart:
    """Marks are given in the units of the axes, and a `tip` shows when the pointer rests on one."""

    def __init__(self, x: Axis, y: Axis, width: int = 500, height: int = 280) -> None:
        self.x, self.y, self.size = x, y, (width, height)
        self._root = _element(None, "svg", viewBox=f"0 0 {width} {height}", role="img", font_size=12)
        self._root.set("aria-label", f"{y.label} against {x.label}")
        bottom = 8 + 14 * (not x.hidden) + 20 * bool(x.label)
        self._height = height - 8 - bottom
        rows = y.ticks(max(3, self._height // 36))
        left = round(10 + 20 * bool(y.label) + _LETTER * max((len(text) for _, text in rows), default=0))
        self._width = width - left - 12
        frame = _element(self._root, "g", transform=f"translate({left} 8)", fill=_LABEL, text_anchor="middle")
        self._axes(frame, x.ticks(max(3, self._width // 56)), rows, left, bottom)
        self._plot = _element(frame, "svg", width=self._width, height=self._height)  # which clips its marks

    @property
    def box(self) -> Reals:
        """The corners of the plot, in turn."""
        x, y = self.x, self.y
        return np.array([(x.low, y.low), (x.high, y.low), (x.high, y.high), (x.low, y.high)], float)

    def line(
        self, points: ArrayLike, colour: str, width: float = 2, dashed: bool = False, **style: Any
    ) -> None:
        dashes = {"stroke_dasharray": "5 4"} if dashed else {}
        if pixels := self._pixels(points):
            self._mark(
                "M" + "L".join(pixels), fill="none", stroke=colour, stroke_width=width, **dashes, **style
            )

    def area(self, corners: ArrayLike, colour: str, opacity: float = 0.12, **style: Any) -> None:
        if pixels := self._pixels(corners):
            self._mark("M" + "L".join(pixels) + "z", fill=colour, fill_opacity=f"{opacity:.3f}", **style)

    def dots(
        self, points: ArrayLike, colour: str, size: float = 6, coarse: bool = False, **style: Any
    ) -> None:
        """One path of round line ends, which takes a fifth of the bytes that circles would.

        `coarse` dots snap to whole pixels, where more of them coincide.
        """
        path = "".join(f"M{pixel}h0" for pixel in dict.fromkeys(self._pixels(points, 0 if coarse else 1)))
        self._mark(path, stroke=colour, stroke_width=size, stroke_linecap="round", **style)

    def rings(self, points: ArrayLike, colour: str, radius: float) -> None:
        circle = f"m{-radius:g} 0a{radius:g} {radius:g} 0 1 0 0-.01z"
        path = "".join(f"M{pixel}{circle}" for pixel in dict.fromkeys(self._pixels(points)))
        self._mark(path, fill="none", stroke=colour, stroke_width=1.2)

    def bar(self, centre: float, width: float, height: float, colour: str, tip: str = "") -> None:
        """Never less than two pixels either way, so that a rare value still shows."""
        half = max(width / 2, (self.x.high - self.x.low) / self._width)
        left, right, floor = centre - half, centre + half, self.y.low
        top = height if self.y.log else max(height, 2 * self.y.high / self._height)
        self.area([(left, floor), (left, top), (right, top), (right, floor)], colour, 1, tip=tip)

    def rule(self, x: float, text: str, colour: str = INK, row: int = 0) -> None:
        """A named upright line. `row` sets the name lower, clear of another."""
        self.line([(x, self.y.low), (x, self.y.high)], colour, 1, dashed=True)
        self.text((x, self.y.high), text, colour, down=15 + 15 * row)

    def text(self, point: Sequence[float] | Reals, text: str, colour: str = INK, down: float = -8) -> None:
        """Beside a point, on whichever side has room."""
        x, y = self._places(point)[0]
        flip = x + 8 + _LETTER * len(text) > self._width
        place = {"x": round(x + (-6 if flip else 6)), "y": round(min(max(y + down, 13), self._height - 5))}
        halo = {"stroke": "#fff", "stroke_width": 4, "paint_order": "stroke", "stroke_linejoin": "round"}
        anchor = "end" if flip else "start"
        _element(self._plot, "text", text, fill=colour, text_anchor=anchor, **place, **halo)

    def __html__(self) -> str:
        return tostring(self._root, encoding="unicode")

    @property
    def description(self) -> str:
        return self._root.attrib["aria-label"]

    @property
    def uri(self) -> str:
        """As a picture by itself, which a notebook shows even if it is not trusted."""
        alone = '<svg xmlns="http://www.w3.org/2000/svg" font-family="sans-serif" style="background:#fff"'
        return (
            "data:image/svg+xml;base64,"
            + b64encode(self.__html__().replace("<svg", alone, 1).encode()).decode()
        )

    def _axes(
        self,
        frame: Element,
        columns: list[tuple[float, str]],
        rows: list[tuple[float, str]],
        left: int,
        bottom: int,
    ) -> None:
        width, height, grid = self._width, self._height, ""
        for value, text in columns:
            at = round(float(self.x.share(value)) * width)
            grid += f"M{at} 0v{height}"
            _element(frame, "text", text, x=at, y=height + 16)
        for value, text in rows:
            at = round((1 - float(self.y.share(value))) * height)
            grid += f"M0 {at}h{width}"
            _element(frame, "text", text, x=-6, y=at + 4, text_anchor="end")
        _element(frame, "path", d=grid, stroke=_GRID)
        _element(frame, "rect", width=width, height=height, fill="none", stroke="#cfd6df")
        _element(frame, "text", short(self.x.label, width // 6), x=width // 2, y=height + bottom - 6)
        upright = f"translate({12 - left} {height // 2}) rotate(-90)"
        _element(frame, "text", short(self.y.label, height // 6), transform=upright)

    def _places(self, points: ArrayLike) -> Reals:
        x, y = np.asarray(points, float).reshape(-1, 2).T
        return np.column_stack([self.x.share(x) * self._width, (1 - self.y.share(y)) * self._height])

    def _pixels(self, points: ArrayLike, decimals: int = 1) -> list[str]:
        return [f"{x:g} {y:g}" for x, y in self._places(points).round(decimals).tolist()]

    def _mark(self, path: str, tip: str = "", **style: Any) -> None:
        mark = _element(self._plot, "path", d=path, stroke_linejoin="round", **style)
        if tip:
            _element(mark, "title", tip)


def _element(parent: Element | None, tag: str, text: str | None = None, **attributes: Any) -> Element:
    named = {name.replace("_", "-"): str(value) for name, value in attributes.items()}
    element = Element(tag, named) if parent is None else SubElement(parent, tag, named)
    element.text = text
    return element
