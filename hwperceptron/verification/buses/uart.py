"""The rules of the bus uart, and the faults that its line is given.

`SimulatedLine` itself checks the timing of the bits.
"""

import contextlib
import itertools
from collections.abc import Callable, Iterator

import numpy as np

from hwperceptron.errors import MismatchError
from hwperceptron.spec.uart import CHARACTER_BITS, CRC_BYTES, MESSAGE_BYTES
from hwperceptron.uart.client import Line
from hwperceptron.uart.messages import ESCAPE, FLAG, Deframer, framed
from hwperceptron.uart.simulated_line import EnginePins, SimulatedLine, characters, levels
from hwperceptron.values import Flags
from hwperceptron.verification.coverage import Coverage
from hwperceptron.verification.stimulus import Pauses

Random = np.random.Generator

_FINE = 16  # cycles per bit, at which small errors in time can be made
_SLIGHTLY = 0.03


_BYTE_FAULTS: dict[str, Callable[[bytes, Random], bytes]] = {
    "byte_lost": lambda byte, random: b"",
    "byte_damaged": lambda byte, random: bytes([byte[0] ^ 1 << int(random.integers(8))]),
    "byte_inserted": lambda byte, random: random.bytes(1) + byte,
    "byte_repeated": lambda byte, random: byte * 2,
}
"""What becomes of one byte."""


def _bad_stop_bit(bits: Flags, random: Random) -> Flags:
    """The line then rises, so that every bit of data is still read rightly."""
    end = CHARACTER_BITS * int(random.integers(1, len(bits) + 1))
    return levels(np.concatenate([bits.ravel()[: end - 1], [False, True], bits.ravel()[end:]]), _FINE)


def _glitch(bits: Flags, random: Random) -> Flags:
    """A quarter of a bit, in a gap between two bytes."""
    gap = np.ones(2 * _FINE, bool)
    gap[_FINE : _FINE + _FINE // 4] = False
    return np.insert(levels(bits, _FINE), CHARACTER_BITS * _FINE * random.integers(1, len(bits)), gap)


def _line_break(bits: Flags, random: Random) -> Flags:
    """As a cable that is plugged in may give, before the request."""
    return levels(np.concatenate([np.zeros(2 * CHARACTER_BITS, bool), [True], bits.ravel()]), _FINE)


_PIN_FAULTS: dict[str, tuple[Callable[[Flags, Random], Flags], bool]] = {
    "bad_stop_bit": (_bad_stop_bit, False),
    "glitch": (_glitch, True),
    "line_break": (_line_break, True),
    "baud_slightly_high": (lambda bits, random: levels(bits, _FINE / (1 + _SLIGHTLY)), True),
    "baud_slightly_low": (lambda bits, random: levels(bits, _FINE / (1 - _SLIGHTLY)), True),
    "baud_wrong": (lambda bits, random: levels(bits, _FINE * random.choice([0.75, 1.5])), False),
}
"""The line's levels for a request's bits, and whether the request must still be understood."""

PIN_BINS = tuple(_PIN_FAULTS)
_REQUEST_FAULTS = tuple(f"request_{fault}" for fault in _BYTE_FAULTS)
_ANSWER_FAULTS = (*(f"answer_{fault}" for fault in _BYTE_FAULTS), "answer_lost")
_FLAG_LOST = "opening_flag_lost"  # it comes first, while the receiver is still as reset left it
FAULTS = (_FLAG_LOST, *_REQUEST_FAULTS, *_ANSWER_FAULTS, *PIN_BINS)
BINS = (
    *FAULTS,
    "request_dropped",
    "request_repeated",
    "escape_in_request",
    "escape_in_answer",
    "longest_request",
    "longest_answer",
)


class CheckedLine:
    """A `Line` that holds each exchange to the protocol, and spoils some first attempts, each in another way.

    The `gaps` of `pauses` are the chance of that. A real line has faults and delays of its own, so on one a
    missing answer or a stray byte is left to the client.
    """

    def __init__(self, line: Line, pauses: Pauses, coverage: Coverage | None) -> None:
        self._line, self._chance, self._coverage, self.name = line, pauses.gaps, coverage, line.name
        self._simulated = line if isinstance(line, SimulatedLine) else None
        self._random = np.random.default_rng(pauses.seed)
        first, *others = (fault for fault in FAULTS if self._simulated or fault not in PIN_BINS)
        self._faults: Iterator[str] = itertools.cycle([first, *self._random.permutation(others).tolist()])
        self._theirs = Deframer()  # gets the bytes that the design's own gets
        self._attempted = self._last_answer = b""

    @property
    def cycle(self) -> int:
        return self._line.cycle

    def exchange(self, sent: bytes, replies: int, cycles: int) -> list[bytes]:
        first, self._attempted = sent != self._attempted, sent
        fault = next(self._faults) if first and self._random.random() < self._chance else ""
        if fault:
            self.count(**{fault: True})
        received = self.checked(sent, replies, cycles, fault)
        if fault == "answer_lost":
            return []
        return [self._spoilt(received, fault) if fault in _ANSWER_FAULTS and received else received]

    def checked(self, sent: bytes, replies: int, cycles: int, fault: str = "") -> bytes:
        """One exchange, with the fault if it is one of a request."""
        if fault == _FLAG_LOST:
            sent = sent.removeprefix(FLAG)
        elif fault in _REQUEST_FAULTS:
            sent = self._spoilt(sent, fault)
        request = next(iter(self._theirs.feed(sent)), None)
        if self._simulated and fault in _PIN_FAULTS:
            spoil, understood = _PIN_FAULTS[fault]
            request = request if understood else None
            received = _finely(self._simulated, spoil(characters(sent), self._random), cycles)
        else:
            received = self._collect(sent, replies, cycles, request)
        if request:
            self._theirs = Deframer()  # the design ignores whatever follows a request
        self._check(request, received)
        self.count(request_dropped=request is None, escape_in_request=ESCAPE in sent)
        return received

    @property
    def pins(self) -> EnginePins | None:
        """Of a simulated design."""
        pins = self._simulated and self._simulated.pins
        return pins if isinstance(pins, EnginePins) else None

    def count(self, **seen: bool) -> None:
        if self._coverage:
            self._coverage.count(**seen)

    def unanswered(self, heard: int) -> Exception:
        return self._line.unanswered(heard)

    def close(self) -> None:
        self._line.close()

    def _collect(self, sent: bytes, replies: int, cycles: int, request: bytes | None) -> bytes:
        received, deframer = b"", Deframer()
        for more in self._line.exchange(sent, replies, cycles):
            received += more
            if request and any(body[0] == request[0] for body in deframer.feed(more)):
                break
        return received

    def _check(self, request: bytes | None, received: bytes) -> None:
        answers = Deframer().feed(received)
        if self._simulated:
            self._require(request is None or bool(answers), "a sound request gets no sound answer")
            self._require(request is not None or not received, "a damaged request is answered")
            self._require(
                b"".join(map(framed, answers[:1])) == received, "there are stray bytes with an answer"
            )
            self._require(
                not request or answers[0][0] == request[0], "an answer has not its request's number"
            )
        for answer in answers:
            repeated = answer[:1] == self._last_answer[:1]
            self._require(request is not None or repeated, "a damaged request is answered")
            self._require(answer == self._last_answer or not repeated, "a repeated number gets a new answer")
            self._last_answer = answer
            self.count(
                request_repeated=repeated,
                escape_in_answer=ESCAPE in received,
                longest_request=len(request or b"") + CRC_BYTES == MESSAGE_BYTES,
                longest_answer=len(answer) + CRC_BYTES == MESSAGE_BYTES,
            )

    def _require(self, holds: bool, otherwise: str) -> None:
        if not holds:
            raise MismatchError(f"cycle {self.cycle}: {otherwise}" if self._simulated else otherwise)

    def _spoilt(self, frame: bytes, fault: str) -> bytes:
        at = int(self._random.integers(len(frame)))
        change = _BYTE_FAULTS[fault.partition("_")[2]]
        return frame[:at] + change(frame[at : at + 1], self._random) + frame[at + 1 :]


def _finely(line: SimulatedLine, spoilt: Flags, cycles: int) -> bytes:
    assert isinstance(line.pins, EnginePins)
    with at_pace(line.pins, _FINE):
        return line.drive(spoilt, cycles)


@contextlib.contextmanager
def at_pace(pins: EnginePins, cycles_per_bit: int) -> Iterator[None]:
    usual = pins.cycles_per_bit
    pins.set_cycles_per_bit(cycles_per_bit)
    yield
    pins.set_cycles_per_bit(usual)
