"""A recurrent network of four threshold units adds two serial bit streams of any length.

    python sim/serial_adder.py                 # two random numbers of 100,000 bits
    python sim/serial_adder.py --bits 64 --out adder

Three hidden units fire when at least one, two and three of (a, b, carry) are set. The second one is the
carry, so its fire bit returns on the next step. The sum bit is first - second + third.
"""

import argparse
import random
import sys

import numpy as np

from hwperceptron import Model, layer, recurrent
from hwperceptron.export import export_core


def adder() -> Model:
    counts = layer([[1, 1, 0, 1, 0]] * 3, threshold=[1, 2, 3])  # a, b, and the three fire bits
    return recurrent(counts, layer([1, -1, 1], threshold=1))


def add(a: int, b: int, engine: str = "jit") -> int:
    """Send both numbers lowest bit first, with a last pair of zeros to bring out the carry."""
    length = max(a, b).bit_length() + 1
    streams = np.column_stack([list(map(int, f"{number:0{length}b}"[::-1])) for number in (a, b)])
    return int("".join(map(str, adder().infer(streams, engine).predicted[::-1])), 2)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--bits", type=int, default=100_000, help="in each number (default: 100,000)")
    parser.add_argument("--out", metavar="DIR", help="also export the network's Verilog here")
    args = parser.parse_args()
    if args.bits < 1:
        parser.error("give one bit or more")
    numbers = random.Random(0)
    cases = {
        "two random numbers": (numbers.getrandbits(args.bits), numbers.getrandbits(args.bits)),
        "a carry through every bit": ((1 << args.bits) - 1, 1),
    }
    failed = False
    for name, (a, b) in cases.items():
        right = add(a, b) == a + b
        print(f"{args.bits:,} bits, {name}: {'the sum is right' if right else 'THE SUM IS WRONG'}")
        failed |= not right
    if args.out:
        export_core(adder(), args.out, "serial_adder")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
