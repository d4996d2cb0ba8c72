"""What goes into a core and what comes out: exemplars, weights and results."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hwperceptron.errors import InputError
from hwperceptron.spec import CoreSpec
from hwperceptron.spec.formats import Codes, Reals

Flags = NDArray[np.bool_]
Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Exemplars:
    """Rows of inputs, each with a label, a learn flag and a bank. The real inputs are `x * step`."""

    x: Any  # (rows, inputs): an array, or for an event core a SciPy CSR matrix with sorted indices
    step: float
    labels: Codes
    learn: Flags
    banks: Codes
    clipped: int = 0  # inputs that lay outside the format's range

    @classmethod
    def quantise(
        cls, spec: CoreSpec, x: Any, labels: ArrayLike | None = None, learn: Any = None, banks: ArrayLike = 0
    ) -> Self:
        """Round real inputs to the core's format. Exemplars with labels learn, unless `learn` says no."""
        x = x if hasattr(x, "tocsr") else real_array(x)
        if x.ndim != 2 or x.shape[1] != spec.inputs:
            raise InputError(f"the core takes rows of {spec.inputs} inputs, not an array of shape {x.shape}")
        codes, clipped = (_quantise_events if spec.events else _quantise_dense)(spec, x)
        rows = x.shape[0]
        if learn is None:
            learn = labels is not None
        return cls(
            codes,
            spec.input_format.step,
            _column("label", 0 if labels is None else labels, rows, spec.classes),
            _column("learn flag", learn, rows, 2).astype(bool),
            _column("bank", banks, rows, spec.banks),
            clipped,
        )

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Indices) -> Self:
        return type(self)(self.x[rows], self.step, self.labels[rows], self.learn[rows], self.banks[rows])

    def inferring(self) -> Self:
        """The same exemplars with every learn flag off."""
        return dataclasses.replace(self, learn=np.zeros(len(self), bool))


@dataclass(frozen=True, eq=False)
class Weights:
    """Real values: `w` is (banks, units, inputs) and `bias` is (banks, units).

    `arrays` has, by name, what a model holds in its stages, such as a scaler's gains or hidden weights.
    """

    w: Reals
    bias: Reals
    arrays: dict[str, Reals] = dataclasses.field(default_factory=dict)

    @classmethod
    def zeros(cls, spec: CoreSpec) -> Self:
        return cls(np.zeros((spec.banks, spec.units, spec.inputs)), np.zeros((spec.banks, spec.units)))

    @classmethod
    def of(cls, spec: CoreSpec, w: ArrayLike, bias: ArrayLike = 0.0) -> Self:
        """Values that the weight format holds exactly. Missing axes are filled by repetition."""
        weights, form = cls.zeros(spec), spec.weight_format
        for name, target, values in (("weights", weights.w, w), ("biases", weights.bias, bias)):
            try:
                target[...] = values
            except (ValueError, TypeError):
                raise InputError(f"the {name} must be numbers that fit the shape {target.shape}") from None
            if (wrong := target[form.rounded(target) != target]).size:
                raise InputError(
                    f"{form} cannot hold {wrong[0]:g}; use {name} from {form.min:g} to {form.max:g} "
                    f"in steps of {form.step:g}, or another weight format"
                )
        return weights

    def copy(self) -> "Weights":
        return self.each(np.array)

    def each(self, change: Callable[..., Any], *others: "Weights") -> "Weights":
        """`change` applied to every array, and to the same array of `others`."""
        every = (self, *others)
        return Weights(
            change(*(each.w for each in every)),
            change(*(each.bias for each in every)),
            {name: np.asarray(change(*(each.arrays[name] for each in every))) for name in self.arrays},
        )

    def on(self, spec: CoreSpec) -> "Weights":
        """The same values for another core, whose format must hold them."""
        return Weights.of(spec, self.w, self.bias).with_arrays(self.arrays)

    def with_arrays(self, arrays: Mapping[str, ArrayLike]) -> "Weights":
        """The same weights, with copies of `arrays` in place of their own."""
        return Weights(self.w, self.bias, {name: np.array(values, float) for name, values in arrays.items()})

    def seal(self) -> Self:
        """Make them read-only, with any array that they are part of. A copy can be changed."""
        for array in self._arrays():
            array.flags.writeable = False
        return self

    @property
    def sealed(self) -> bool:
        return not any(array.flags.writeable for array in self._arrays())

    def _arrays(self) -> list[NDArray[Any]]:
        own = [self.w, self.bias, *self.arrays.values()]
        return own + [array.base for array in own if isinstance(array.base, np.ndarray)]

    @property
    def size(self) -> int:
        """The number of values, not counting biases."""
        return self.w.size + sum(values.size for values in self.arrays.values())

    def any(self) -> bool:
        return bool(self.bias.any() or self.w.any())

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Weights):
            return NotImplemented
        return self is other or (
            np.array_equal(self.bias, other.bias)
            and np.array_equal(self.w, other.w)
            and self.arrays.keys() == other.arrays.keys()
            and all(np.array_equal(values, other.arrays[name]) for name, values in self.arrays.items())
        )


@dataclass(frozen=True, eq=False)
class Results:
    """One row per exemplar. `z` and `fire` have a column per unit; `z` holds real values."""

    z: Reals
    fire: Flags
    winner: Codes
    updated: Flags
    bad: Flags  # the packet was refused

    @classmethod
    def zeros(cls, rows: int, units: int) -> Self:
        return cls(
            np.zeros((rows, units)),
            np.zeros((rows, units), bool),
            np.zeros(rows, np.uint16),
            np.zeros(rows, bool),
            np.zeros(rows, bool),
        )

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        return cls(*map(np.concatenate, zip(*[vars(part).values() for part in parts], strict=True)))

    def __len__(self) -> int:
        return len(self.winner)

    def __getitem__(self, rows: slice | Indices | Flags) -> Self:
        return type(self)(
            self.z[rows], self.fire[rows], self.winner[rows], self.updated[rows], self.bad[rows]
        )

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Results):
            return NotImplemented
        return all(map(np.array_equal, vars(self).values(), vars(other).values()))

    @property
    def predicted(self) -> Codes:
        """The class of each exemplar: a single unit's fire bit, or else the winner."""
        return self.fire[:, 0].astype(np.uint16) if self.fire.shape[1] == 1 else self.winner


def real_array(x: Any) -> NDArray[Any]:
    """`x` as an array of real numbers, of its own type if it has one."""
    try:
        array = np.asarray(x)
        return array if array.dtype.kind in "biuf" else array.astype(np.float64, casting="same_kind")
    except (ValueError, TypeError):
        raise InputError("inputs must be a rectangular table of real numbers") from None


def stored_values(x: Any) -> NDArray[Any]:
    """All of an array, or those that a sparse matrix stores."""
    return x if isinstance(x, np.ndarray) else np.asarray(x.data)


def canonical_csr(x: Any, dtype: Any = None) -> Any:
    """`x` as a CSR array with rising indices and no stored zeros. The caller's matrix stays as it was."""
    from scipy.sparse import csr_array

    x = csr_array(x, dtype=dtype)
    if not x.has_canonical_format or not x.data.all():
        x = x.copy()
        x.sum_duplicates()
        x.eliminate_zeros()
    return x


def widened(spec: CoreSpec, values: NDArray[Any], columns: Indices) -> Any:
    """Rows of `values` for some `columns`, as the matrix that this core takes. A dense one needs all."""
    if not spec.events:
        return values
    from scipy.sparse import csr_array

    narrow = csr_array(values)
    return csr_array((narrow.data, columns[narrow.indices], narrow.indptr), shape=(len(values), spec.inputs))


def _quantise_dense(spec: CoreSpec, x: Any) -> tuple[Any, int]:
    return spec.input_format.quantise(x.toarray() if hasattr(x, "tocsr") else x)


def _quantise_events(spec: CoreSpec, x: Any) -> tuple[Any, int]:
    x = canonical_csr(x)
    codes, clipped = spec.input_format.quantise(x.data)
    x = type(x)((codes, x.indices.copy(), x.indptr.copy()), shape=x.shape)
    x.eliminate_zeros()  # an input that rounds to zero is no event
    counts = np.diff(x.indptr)
    if (most := int(counts.max(initial=0))) > spec.terms:
        raise InputError(
            f"row {counts.argmax() + 1} has {most:,} active inputs, and the core buffers "
            f"{spec.terms:,}; use --max-events {most}"
        )
    return x, clipped


def _column(name: str, values: ArrayLike, rows: int, count: int) -> Codes:
    """A whole number below `count` for each row, from one for each or one for all."""
    if isinstance(values, int) and 0 <= values < count:
        return np.full(rows, values, np.uint16)
    given = np.asarray(values)
    if given.dtype.kind not in "biuf" or given.shape not in ((), (rows,)):
        raise InputError(f"give one {name} for all {rows} exemplars or one for each, as whole numbers")
    if (wrong := given[(given < 0) | (given >= count) | (np.trunc(given) != given)]).size:
        raise InputError(f"a {name} must be a whole number from 0 to {count - 1}, not {wrong[0]}")
    return np.full(rows, given, np.uint16)
