"""A test bench's beats as the bytes on a serial line."""

import io

import numpy as np

from hwperceptron.design import Design
from hwperceptron.export.testbench import Vectors
from hwperceptron.packets import Bytes, result_bytes
from hwperceptron.spec import uart
from hwperceptron.uart import client
from hwperceptron.uart.messages import byte_beats, framed


def serial_vectors(design: Design, vectors: Vectors) -> Vectors:
    """TLAST ends each request that has an answer, and each answer.

    A short request in the middle comes three times: damaged, whole, and again. Only one may be carried out.
    """
    assert design.identity
    packet_starts = np.flatnonzero(vectors.stimulus[:, 1])[:-1] + 1
    packets = (packet.tobytes() for packet in np.split(vectors.stimulus[:, 0], packet_starts))
    orders = [client.IDENTIFY, *client.present(packets, result_bytes(design.outlet))]
    middle = len(orders) // 2
    before, short, after = (
        list(client.requests(part))
        for part in (orders[:middle], orders[middle : middle + 2], orders[middle + 2 :])
    )
    requests, repeated = before + short + after, len(before)
    replies = io.BytesIO(design.identity.reply() + vectors.expected[:, 0].tobytes())
    sent, answered = [], []
    for count, some in enumerate(requests):
        number, status = count % 256, uart.FIRST.mask if count == 0 else 0
        request = client.framed_request(number, some)
        answer = framed(bytes([number]) + replies.read(client.reply_bytes(some)) + bytes([status]))
        if count == repeated:
            damaged = request[:2] + request[3:]  # it has no answer, so it shares a TLAST with the next
            sent.append(damaged + request)
            answered.append(answer)
        sent.append(request)
        answered.append(answer)
    work = client.longest_work(max(map(len, requests)), design.sizes.longest_wait)
    return Vectors(_beats(sent), _beats(answered), work)


def _beats(messages: list[bytes]) -> Bytes:
    return byte_beats(b"".join(messages), np.cumsum([len(message) for message in messages]))
