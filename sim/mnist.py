"""A network of threshold units learns handwritten digits on the simulated hardware, every result checked.

    python sim/mnist.py FOLDER [--shift] [--validate] [--synth]

FOLDER holds MNIST's four gzipped IDX files (LeCun, Cortes and Burges). Each pixel that is dark enough is an
event. The settings were chosen on held-out training images; --validate leaves the test images alone.
"""

import argparse
import gzip
import time
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from hwperceptron import InputError, synthesize, train

SIDE, DARK, VALIDATION = 28, 100, 10_000
NETWORK = {
    "hidden": 320,
    "passes": 2,
    "events": True,
    "max_events": 500,
    "scale": "none",
    "hidden_format": "s9/0",
    "hidden_spread": 16,
    "margin": 3500,
}
PLAIN, SHIFTED = {"window": 192, "dead_zone": 80}, {"window": 256, "dead_zone": 64}


def read(folder, part):
    """The images as bits, and their labels."""
    with gzip.open(folder / f"{part}-images-idx3-ubyte.gz") as images:
        pixels = np.frombuffer(images.read(), np.uint8, offset=16).reshape(-1, SIDE, SIDE)
    with gzip.open(folder / f"{part}-labels-idx1-ubyte.gz") as labels:
        return pixels >= DARK, np.frombuffer(labels.read(), np.uint8, offset=8)


def as_events(images):
    return csr_array(images.reshape(len(images), -1))


def shifted(images, random):
    """Each by up to a pixel, up or down and left or right."""
    padded, moved = np.pad(images, ((0, 0), (1, 1), (1, 1))), np.empty_like(images)
    moves = random.integers(9, size=len(images))
    for move in range(9):
        down, across = divmod(move, 3)
        moved[moves == move] = padded[moves == move, down : down + SIDE, across : across + SIDE]
    return moved


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--shift", action="store_true", help="shift each training image by up to a pixel")
    parser.add_argument("--validate", action="store_true", help="test on the last 10,000 training images")
    parser.add_argument("--epochs", type=int, default=30, help="default: 30")
    parser.add_argument("--synth", action="store_true", help="also place and route the design on an ECP5-85F")
    parser.add_argument("--out", type=Path, help="save the model in this file")
    args = parser.parse_args()
    try:
        (images, labels), test = read(args.folder, "train"), read(args.folder, "t10k")
    except (OSError, EOFError, ValueError) as error:
        parser.error(f"cannot read MNIST from {args.folder}: {error}")
    if args.validate:
        test = images[-VALIDATION:], labels[-VALIDATION:]
        images, labels = images[:-VALIDATION], labels[:-VALIDATION]

    started, random, events = time.perf_counter(), np.random.default_rng(0), as_events(images)
    options = NETWORK | (SHIFTED if args.shift else PLAIN)
    model = train(events, labels, epochs=0, details=False, **options).model
    print(*model.design.describe_stages(), model.spec.describe(), sep="\n")
    exemplars = cycles = 0
    for epoch in range(args.epochs):
        rows = as_events(shifted(images, random)) if args.shift else events
        run = train(rows, labels, resume=model, epochs=1, keep="last", details=False)
        model, stream = run.model, run.stream
        exemplars, cycles = exemplars + stream.exemplars, cycles + stream.cycles
        print(f"epoch {epoch + 1:2}: {stream.mistakes:6,} mistakes, {stream.updates:6,} updates", flush=True)
    seconds = time.perf_counter() - started
    accuracy = np.mean(model.predict(as_events(test[0])) == test[1])
    print(f"{accuracy:.2%} on {len(test[1]):,} {'held-out training' if args.validate else 'test'} images")
    print(f"{cycles:,} cycles, {cycles / exemplars:.1f} an exemplar; trained and checked in {seconds:.0f} s")
    print("0 mismatches")  # the first would have raised MismatchError
    if args.out:
        model.save(args.out)
    if args.synth:  # as `export --blank` writes it: the host loads the weights, so it needs no ROM
        result = synthesize(model.design.blank, part="ecp5-85f", seeds=1, updating=())
        print(result.area)
        if result.mhz:
            print(
                f"{result.mhz:.1f} MHz: {result.mhz * 1e6 * exemplars / cycles:,.0f} exemplars/s in training"
            )


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        raise SystemExit(str(error)) from None
