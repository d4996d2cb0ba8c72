"""`CheckedCore`: the `Runner` that users make."""

from typing import Any

from hwperceptron.conformance.runner import Runner
from hwperceptron.design import Design, Stage
from hwperceptron.simulation import Traffic
from hwperceptron.spec import CoreSpec
from hwperceptron.uart import Port, on_uart, target
from hwperceptron.values import Weights


class CheckedCore(Runner):
    """A `Runner` for a spec or a model, whose `weights()` may be changed. With a `port`, it is a board."""

    def __init__(
        self,
        spec: CoreSpec,
        engine: str = "jit",
        weights: Weights | None = None,
        traffic: Traffic | None = None,
        *,
        topology: tuple[Stage, ...] = (),
        port: str | None = None,
        baud: int | None = None,
        timeout: float | None = None,
        **options: Any,
    ) -> None:
        design, where = Design.given(spec, weights, topology), target(engine, port, baud, timeout)
        super().__init__(on_uart(design) if isinstance(where, Port) else design, where, traffic, **options)

    def weights(self) -> Weights:
        return super().weights().copy()
