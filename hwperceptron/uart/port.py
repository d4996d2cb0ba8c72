"""A serial port with a board on it."""

import errno
import os
import time
import weakref
from collections.abc import Iterator
from dataclasses import dataclass

from hwperceptron._support.checks import whole
from hwperceptron.errors import InputError, import_extra
from hwperceptron.spec.uart import CHARACTER_BITS, CRC_BYTES, DEFAULT_BAUD
from hwperceptron.uart.client import ATTEMPTS

DEFAULT_TIMEOUT, MAX_TIMEOUT = 3.0, 86_400
MAX_BAUD = 100_000_000

_SLOWEST_CLOCK = 10e6  # Hz, for the time that a board may spend on its work
_POLL = 0.02  # seconds
_REMEDIES = {
    errno.ENOENT: "there is no such port; plug the board in, and list the ports with: pyserial-ports",
    errno.EACCES: "you may not use it; on Linux, join the group that owns it, usually dialout",
    errno.EAGAIN: "another program is using it; wait for that to end",
    errno.EBUSY: "another program is using it; close that",
}


@dataclass(frozen=True)
class Port:
    """Where a board is. It stands wherever the name of an engine may."""

    device: str
    baud: int = DEFAULT_BAUD
    timeout: float = DEFAULT_TIMEOUT  # seconds for which a board may stay silent

    def __str__(self) -> str:
        return f"the board on {self.device}"


Target = str | Port
"""What runs a design: an engine, or a board."""


def target(
    engine: Target, port: str | os.PathLike[str] | None, baud: int | None = None, timeout: float | None = None
) -> Target:
    """From the options of those names."""
    if port is None:
        if baud is not None or timeout is not None:
            raise InputError("--baud and --timeout are those of a board; add --port DEVICE")
        return engine
    if not isinstance(port, str | os.PathLike) or not os.fspath(port):
        raise InputError(f"{port!r} is not a port; give a name such as /dev/ttyUSB1 or COM4")
    if engine != "jit":
        raise InputError("a board takes the place of an engine; leave out --engine or --port")
    timeout = DEFAULT_TIMEOUT if timeout is None else timeout
    if not (isinstance(timeout, int | float) and 0 < timeout <= MAX_TIMEOUT):
        raise InputError(
            f"the timeout must be a number of seconds above 0 and up to {MAX_TIMEOUT:,}, not {timeout!r}"
        )
    return Port(os.fspath(port), whole("baud", DEFAULT_BAUD if baud is None else baud, 1, MAX_BAUD), timeout)


_latest: "weakref.WeakValueDictionary[str, PortLine]" = weakref.WeakValueDictionary()


class PortLine:
    """A `Line`. Other programs are locked out, and an earlier line of ours to the same port is closed."""

    cycle = 0

    def __init__(self, port: Port) -> None:
        serial, self._port = import_extra("serial", "port"), port
        self.name = str(port)
        if earlier := _latest.get(port.device):
            earlier.close()
        try:
            self._serial = serial.Serial(
                port.device, port.baud, timeout=_POLL, write_timeout=port.timeout, exclusive=True
            )
        except (OSError, ValueError) as error:
            other = f"{error}; give a board's serial port, and a --baud that it has"
            remedy = _REMEDIES.get(getattr(error, "errno", 0), other)
            raise InputError(f"cannot open {port.device}: {remedy}") from None
        _latest[port.device] = self

    def exchange(self, sent: bytes, replies: int, cycles: int) -> Iterator[bytes]:
        port, characters = self._port, len(sent) + 2 * (replies + CRC_BYTES + 3)
        due = port.timeout / ATTEMPTS + characters * CHARACTER_BITS / port.baud + cycles / _SLOWEST_CLOCK
        try:
            self._serial.write(sent)
            deadline = time.monotonic() + due
            while time.monotonic() < deadline:
                yield self._serial.read(self._serial.in_waiting or 1)
            yield self._serial.read(self._serial.in_waiting)  # it may be we who were late
        except OSError as error:
            raise InputError(f"{port} is gone ({error}); check its cable, and run this again") from None

    def unanswered(self, heard: int) -> InputError:
        port = self._port
        if heard:
            return InputError(
                f"{port} sent {heard:,} bytes, but no sound answer; check that it was built for "
                f"--baud {port.baud}, and that this is its port"
            )
        return InputError(
            f"{port} does not answer; program it with a bitstream from hwperceptron build, and check that "
            f"this is its port and --baud {port.baud} its speed"
        )

    def close(self) -> None:
        self._serial.close()
