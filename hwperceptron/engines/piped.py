"""An engine whose design runs in an HDL simulator, in another process."""

import contextlib
import subprocess
import tempfile
import weakref
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyrtl

from hwperceptron.engines.base import Forecast, Words, word_bytes
from hwperceptron.engines.shell import Command, Shell, limbs
from hwperceptron.engines.wiring import Wiring, check_span, check_value, check_words
from hwperceptron.engines.words import from_words, to_words
from hwperceptron.errors import InputError, MismatchError

_MAX_CYCLES = 1 << 62
_LIMB_LINE = 17  # 16 hexadecimal digits and a newline


class PipedEngine(ABC):
    _shell_type: type[Shell]

    def __init__(self, blocks: Sequence[pyrtl.Block]) -> None:
        self._wiring = Wiring(blocks)
        self._shell = self._shell_type(self._wiring)
        with contextlib.ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="hwperceptron-")))
            command = self._build(self._shell.text(), folder)
            pipe = subprocess.PIPE
            process = subprocess.Popen(command, cwd=folder, stdin=pipe, stdout=pipe, bufsize=0)
            stack.enter_context(process)
            stack.callback(process.kill)
            self._release = weakref.finalize(self, stack.pop_all().close)
        assert process.stdin and process.stdout
        self._commands, self._answers = process.stdin, process.stdout
        self._unsent = bytearray()

    @abstractmethod
    def _build(self, source: str, folder: Path) -> list[str]:
        """Compile the shell in a scratch folder, and return the command that runs it."""

    def set(self, name: str, value: int) -> None:
        bits = len(self._wiring.inputs[name])
        check_value(name, bits, value)
        self._write(self._shell.wires[name], bits, 0, to_words([int(value)], bits))

    def get(self, name: str) -> int:
        bits = len(self._wiring.registers[name])
        (value,) = from_words(self._read(name, self._shell.wires[name], bits, 0, 1))
        return value

    def write(self, memory: str, start: int, words: Words) -> None:
        shape = self._wiring.memories[memory]
        check_words(memory, shape.bitwidth, 1 << shape.addrwidth, start, words)
        self._write(self._shell.memories[memory], shape.bitwidth, start, words)

    def read(self, memory: str, start: int, count: int) -> Words:
        shape = self._wiring.memories[memory]
        check_span(memory, 1 << shape.addrwidth, start, count)
        return self._read(memory, self._shell.memories[memory], shape.bitwidth, start, count)

    def view(self, memory: str) -> None:  # noqa: B027
        """Its words are in another process."""

    def expect(self, forecast: Forecast) -> None:  # noqa: B027
        """Its speed does not depend on what comes."""

    def run(self, cycles: int) -> int:
        if cycles <= 0:
            return 0
        self._queue(Command.RUN, 0, 0, min(cycles, _MAX_CYCLES))
        return int(self._exchange(1), 16)

    def close(self) -> None:
        self._release()

    def _queue(self, command: Command, target: int, start: int, count: int) -> None:
        self._unsent += b"%016x %016x %016x %016x\n" % (command, target, start, count)

    def _write(self, target: int, bits: int, start: int, words: Words) -> None:
        self._queue(Command.WRITE, target, start, len(words))
        padded = np.zeros((len(words), 8 * limbs(bits)), np.uint8)
        padded[:, : words.shape[1]] = words
        big_endian = padded.view("<u8").astype(">u8").tobytes()
        self._unsent += big_endian.hex("\n", 8).encode() + b"\n"  # a limb on each line

    def _read(self, name: str, target: int, bits: int, start: int, count: int) -> Words:
        self._queue(Command.READ, target, start, count)
        text = self._exchange(count * limbs(bits))
        try:
            numbers = np.frombuffer(bytes.fromhex(text), ">u8").astype("<u8")
        except ValueError:
            raise MismatchError(f"{name} holds unknown (x) bits in the HDL simulator") from None
        padded = numbers.view(np.uint8).reshape(count, 8 * limbs(bits))
        return padded[:, : word_bytes(bits)].copy()

    def _exchange(self, lines: int) -> str:
        """Send the queued commands, of which only the last is answered."""
        answer, size = bytearray(), lines * _LIMB_LINE
        with contextlib.suppress(BrokenPipeError):
            while self._unsent:
                del self._unsent[: self._commands.write(self._unsent)]
            while len(answer) < size and (part := self._answers.read(min(size - len(answer), 1 << 16))):
                answer += part
        if len(answer) < size:
            raise InputError("the HDL simulator stopped early; check that it works, or use the jit engine")
        return answer.decode(errors="replace")
