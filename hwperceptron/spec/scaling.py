"""The scaler's numbers: an offset and a gain for each input, in the real units of the raw codes."""

from hwperceptron.spec.arrays import Axis, RegisterArray, Role
from hwperceptron.spec.core import CoreSpec
from hwperceptron.spec.formats import Format

OFFSETS, GAINS = "SCALER_OFFSETS", "SCALER_GAINS"
MAX_RAW_BITS = 24  # so that a difference times a gain is exact in float64

_LEAST_GAIN_BITS = 15  # with a sign, this fills the multiplier of a small FPGA


def gain_format(raw: Format) -> Format:
    """A raw step can become up to two whole inputs, and the whole raw range half of one."""
    bits = max(_LEAST_GAIN_BITS, raw.bits + 3)
    return Format(bits, bits - 1 - raw.fraction, signed=False)


def scaler_arrays(raw: CoreSpec, form: Format) -> list[RegisterArray]:
    """The offsets and gains. Unless a model gives others, they spread the raw range over that of `form`."""
    codes, axes = raw.input_format, (Axis("input", raw.inputs, raw.lanes),)
    gains = gain_format(codes)
    spread = 2.0 ** (form.bits - form.fraction - codes.bits + codes.fraction)
    gain = float(gains.rounded(spread))
    middle = codes.min + 2 ** (codes.bits - 1) * codes.step if form.signed else codes.min
    return [
        RegisterArray(OFFSETS, "taken from each raw value", Role.MODEL, codes, axes, middle),
        RegisterArray(GAINS, "multiplies the difference", Role.MODEL, gains, axes, gain),
    ]
