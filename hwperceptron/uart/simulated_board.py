"""A board for those who have none: a simulated line behind a pseudo-terminal."""

import contextlib
import os
import select
import threading
from typing import Any, Self

from hwperceptron.design import Design
from hwperceptron.errors import InputError
from hwperceptron.spec.uart import COMMAND_ROOM
from hwperceptron.uart.client import longest_work
from hwperceptron.uart.device import on_uart
from hwperceptron.uart.messages import LONGEST_FRAME
from hwperceptron.uart.simulated_line import EnginePins, Pins, SimulatedLine

_POLL = 0.05  # seconds


class SimulatedBoard:
    """What `build` would put on a board for this model or spec. Any program can open its `port`.

    Call `serve`, or use it in a `with`, which serves from a thread. `pins` stand in for the netlist's.
    """

    def __init__(self, core: Any, engine: str = "jit", pins: Pins | None = None) -> None:
        if os.name != "posix":
            raise InputError("a simulated board needs pseudo-terminals; use Linux, macOS or WSL")
        import tty

        self.design = on_uart(Design.given(core))
        self.design.layer.check_buildable()
        if pins is None:
            pins = EnginePins(self.design.netlist(), engine)
            pins.never_pause()
        self._line = SimulatedLine(pins)
        self._ours, self._theirs = os.openpty()  # with both held open, it outlasts each host
        tty.setraw(self._theirs)
        os.set_blocking(self._ours, False)
        self.port = os.ttyname(self._theirs)
        self._unplugged, self._thread = threading.Event(), threading.Thread(target=self.serve, daemon=True)

    def serve(self) -> None:
        """Until `unplug` or Ctrl-C. Its clock runs only while it has something to do."""
        cycles = longest_work(COMMAND_ROOM, self.design.sizes.longest_wait)
        try:
            while not self._unplugged.is_set():
                if received := self._read(_POLL):
                    self._answer(b"".join(self._line.exchange(received, 0, cycles)))
        finally:
            self._line.close()
            os.close(self._ours)
            os.close(self._theirs)

    def unplug(self) -> None:
        self._unplugged.set()
        if self._thread.is_alive():
            self._thread.join()

    def _read(self, seconds: float) -> bytes:
        return os.read(self._ours, LONGEST_FRAME) if select.select([self._ours], [], [], seconds)[0] else b""

    def _answer(self, answer: bytes) -> None:
        """A board hears nothing while it works, and its answer is lost if nobody makes room for it."""
        if answer:
            while self._read(0):
                pass
            with contextlib.suppress(BlockingIOError):
                os.write(self._ours, answer)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.unplug()
