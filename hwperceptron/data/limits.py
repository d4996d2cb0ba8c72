"""How much data is accepted."""

from hwperceptron.errors import InputError

MAX_FILE_BYTES = 2**31
"""After decompression."""
MAX_LINE_CHARACTERS = 2**24
MAX_COLUMNS = 2**16
MAX_SPARSE_COLUMNS = 2**24
MAX_CELLS = 2**28
"""Rows x columns of a dense table or of its encoded inputs: 2 GiB of float64."""


def check_bytes(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"the data is over the limit of {MAX_FILE_BYTES / 2**30:g} GiB; use fewer rows")


def check_dense(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{columns:,} columns are over the limit of {MAX_COLUMNS:,}; "
            "give such wide data as a LIBSVM file or a sparse matrix"
        )
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"{rows:,} rows of {columns:,} columns are over the limit of {MAX_CELLS:,} cells; use fewer rows"
        )


def check_sparse(columns: int) -> None:
    if columns > MAX_SPARSE_COLUMNS:
        raise InputError(
            f"{columns:,} sparse columns are over the limit of {MAX_SPARSE_COLUMNS:,}; "
            "renumber or hash the features into that range"
        )
