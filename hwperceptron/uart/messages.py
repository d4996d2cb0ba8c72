"""Messages as bytes on the line."""

import re
import zlib

import numpy as np

from hwperceptron.engines.base import word_bytes
from hwperceptron.packets import Bytes
from hwperceptron.spec import uart
from hwperceptron.values import Indices

FLAG, ESCAPE = bytes([uart.FLAG]), bytes([uart.ESCAPE])
LONGEST_FRAME = 2 + 2 * uart.MESSAGE_BYTES  # if every byte is escaped

_SPECIAL = re.compile(b"[%s]" % re.escape(FLAG + ESCAPE))
_ESCAPED = re.compile(b"%s(.?)" % re.escape(ESCAPE), re.DOTALL)


def framed(body: bytes) -> bytes:
    """With its CRC, escaped, and between two flags."""
    return FLAG + _SPECIAL.sub(lambda found: ESCAPE + _flipped(found[0]), body + _crc(body)) + FLAG


def byte_beats(data: bytes, ends: Indices) -> Bytes:
    """A beat for each byte, laid out as `Packets.beats`. TLAST is on the byte before each of the `ends`."""
    beats = np.zeros((len(data), word_bytes(8 + 1)), np.uint8)
    beats[:, 0] = np.frombuffer(data, np.uint8)
    beats[ends - 1, 1] = 1
    return beats


class Deframer:
    """Finds the undamaged messages in bytes that come a few at a time."""

    def __init__(self) -> None:
        self._unended = b""

    def feed(self, received: bytes) -> list[bytes]:
        """The bodies of those that these bytes end."""
        *frames, unended = (self._unended + received).split(FLAG)
        self._unended = unended[:LONGEST_FRAME]
        return [body for frame in frames if (body := _body(frame))]


def _body(frame: bytes) -> bytes | None:
    """None if the frame is damaged."""
    if frame.endswith(ESCAPE) and _ESCAPED.findall(frame)[-1] == b"":  # its last escape has no byte after it
        return None
    message = _ESCAPED.sub(lambda found: _flipped(found[1]), frame)
    body, crc = message[: -uart.CRC_BYTES], message[-uart.CRC_BYTES :]
    return body if len(message) <= uart.MESSAGE_BYTES and crc == _crc(body) else None


def _flipped(byte: bytes) -> bytes:
    return bytes([byte[0] ^ uart.ESCAPE_MASK])


def _crc(body: bytes) -> bytes:
    return zlib.crc32(body).to_bytes(uart.CRC_BYTES, "little")
