"""A test bench's beats as the bytes on a serial line."""

import numpy as np

from hwperceptron.design import Design
from hwperceptron.engines.base import word_bytes
from hwperceptron.export.testbench import Vectors
from hwperceptron.packets import Bytes, result_bytes
from hwperceptron.spec import uart
from hwperceptron.uart import client
from hwperceptron.uart.messages import framed


def serial_vectors(design: Design, vectors: Vectors) -> Vectors:
    """TLAST ends each request that has an answer, and each answer.

    A short request in the middle comes three times: damaged, whole, and again. Only one may be carried out.
    """
    assert design.identity
    ends = np.flatnonzero(vectors.stimulus[:, 1])[:-1] + 1
    fetch, orders = list(client.receive(result_bytes(design.outlet))), [client.IDENTIFY]
    for packet in np.split(vectors.stimulus[:, 0], ends):
        orders += [*client.send(packet.tobytes()), *fetch]
    middle, replies = len(orders) // 2, design.identity.reply() + vectors.expected[:, 0].tobytes()
    first, short, rest = (
        list(client.requests(part)) for part in (orders[:middle], orders[middle:][:2], orders[middle + 2 :])
    )
    requests, twice = first + short + rest, len(first)
    sent, answered = [], []
    for count, some in enumerate(requests):
        number, size = bytes([count % 256]), sum(order.reply for order in some)
        request = framed(number + b"".join(order.sent for order in some))
        answer = framed(number + replies[:size] + bytes([0 if count else uart.FIRST.mask]))
        sent += [request[:2] + request[3:] + request, request] if count == twice else [request]
        answered += [answer] * (1 + (count == twice))
        replies = replies[size:]
    work = client.longest_work(max(map(len, requests)), design.sizes.longest_wait)
    return Vectors(_beats(sent), _beats(answered), work)


def _beats(messages: list[bytes]) -> Bytes:
    beats = np.zeros((sum(map(len, messages)), word_bytes(9)), np.uint8)
    beats[:, 0] = np.frombuffer(b"".join(messages), np.uint8)
    beats[np.cumsum([len(each) for each in messages]) - 1, 1] = 1
    return beats
