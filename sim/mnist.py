"""The `mnist` reference core learns handwritten digits, every result checked.

usage: python sim/mnist.py IMAGES.gz LABELS.gz [--epochs N]

The files are MNIST's (LeCun, Cortes and Burges) in gzipped IDX format. A fifth of the rows are held out.
"""

import argparse
import gzip
import sys

import numpy as np

from hwperceptron import train
from hwperceptron.spec import REFERENCE_CORES


def read_idx(path, dimensions):
    try:
        with gzip.open(path) as file:
            raw = file.read()
        magic, *shape = np.frombuffer(raw, ">u4", 1 + dimensions)
        if magic != 0x800 + dimensions:
            raise ValueError("it holds something else; give the images first, then the labels")
        return np.frombuffer(raw, np.uint8, offset=4 * (1 + dimensions)).reshape(shape)
    except (OSError, EOFError, ValueError) as error:
        sys.exit(f"cannot read {path} as gzipped IDX: {error}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("images")
    parser.add_argument("labels")
    parser.add_argument("--epochs", type=int, default=10)
    args = parser.parse_args()
    images, labels = read_idx(args.images, 3), read_idx(args.labels, 1)
    core = REFERENCE_CORES["mnist"].options()
    run = train(
        images.reshape(len(images), -1) / 256, labels, scale="none", holdout=0.2, epochs=args.epochs, **core
    )
    stream = run.stream
    print(f"{stream.exemplars:,} exemplars in {stream.cycles:,} cycles; {stream.updates:,} updates")
    learnt, held_out = run.scores
    print(f"accuracy {learnt.accuracy:.1%} on the training rows, {held_out.accuracy:.1%} held out")
    print("0 mismatches")  # the first would have raised MismatchError
