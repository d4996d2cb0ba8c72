"""Proofs about faults, on circuits small enough to judge by eye or by visiting every state."""

import itertools
import random

import pytest
from evidence.aig import Aig
from evidence.circuit import LEMMA, Circuit
from evidence.containment import contain, contained_without, harmless
from evidence.induction import inductive
from evidence.lemmas import first_buffer, watched
from evidence.prover import Proof, Session
from evidence.targets import TARGETS

# `held` takes `data` a cycle late, and `shown` takes `held` if `valid` says that it was loaded.
# Fault 1 inverts `held` when it is not loaded, fault 2 when it is, and fault 3 does both.
PIPE = """.model pipe
.inputs data load fault[0] fault[1]
.outputs out
.latch next_held held 0
.latch load valid 0
.latch next_shown shown 0
.names load fault[0] fault[1] flip
01- 1
1-1 1
.names data flip next_held
01 1
10 1
.names held valid next_shown
11 1
.names shown out
1 1
.end
"""

# `one` and `other` always agree, which is the lemma. Fault 1 shows only if they differ, and fault 2 if not.
TWINS = f""".model twins
.inputs data fault[0] fault[1]
.outputs out {LEMMA}
.latch {LEMMA} differed 0
.latch data one 0
.latch unless other 0
.names data one other unless
100 1
111 1
.names one other {LEMMA}
01 1
10 1
.names differed fault[0] fault[1] out
11- 1
0-1 1
.end
"""

INPUTS = ("x", "y")
LATCHES = ("a[0]", "a[1]", "b[0]", "b[1]", "c")


@pytest.fixture(autouse=True)
def abc(need):
    need("yosys-abc")


def test_a_fault_is_harmless_only_if_it_never_reaches_an_output(tmp_path):
    circuit = Circuit(tmp_path, PIPE, "fault")
    proofs = [harmless(tmp_path, circuit, fault, 60) for fault in (1, 2, 3)]
    assert proofs == [Proof.HOLDS, Proof.FAILS, Proof.FAILS]


@pytest.mark.parametrize(("tainted", "harmful"), [(False, Proof.FAILS), (True, Proof.UNDECIDED)])
def test_containment_alone_proves_a_fault_harmless_and_a_taint_convicts_none(tainted, harmful, tmp_path):
    circuit = Circuit(tmp_path, PIPE, "fault")
    proofs = [contain(Session(tmp_path, 60), circuit, fault, tainted) for fault in (1, 2, 3)]
    assert proofs == [Proof.HOLDS, harmful, harmful]


def test_a_lemma_stands_in_for_freed_registers_and_excuses_no_harmful_fault(tmp_path):
    circuit = Circuit(tmp_path, TWINS, "fault")
    freed = {*circuit.registers["one"], *circuit.registers["other"]}
    assert inductive(Session(tmp_path, 60), circuit.graph, circuit.broken, 1)
    assert [contained_without(tmp_path, circuit, fault, 60, freed) for fault in (1, 2)] == [True, False]
    circuit.broken = []
    assert not contained_without(tmp_path, circuit, 1, 60, freed)


def test_induction_needs_both_its_start_and_its_step(tmp_path):
    graph, abc = Aig(), Session(tmp_path, 60)
    even, odd, started, late, later = (graph.node() for _ in range(5))
    graph.latches = {even: odd, odd: even, started: 1, late: started, later: late}
    assert [inductive(abc, graph, [even], cycles) for cycles in (1, 2)] == [False, True]
    assert inductive(abc, graph, [even, odd], 1)
    assert not inductive(abc, graph, [started ^ 1], 1)  # high in the first cycle alone
    assert not inductive(abc, graph, [*[even, odd] * 4, later], 2)  # low in the first three


@pytest.mark.parametrize("name", ["overlapped", "passes", "scaler"])
def test_a_lemma_finds_the_registers_that_it_watches(name):
    design = TARGETS[name].design
    core = watched(design.netlist(), design, first_buffer(design), supported=True)
    assert LEMMA in core.wirevector_by_name


def random_gates(draw):
    """Each gate's two operands, and the pairs of their values that make it high. One gate reads `fault`."""
    gates, wires = {}, [*INPUTS, *LATCHES]
    for name in ("faulty", "g0", "g1", "g2", *(f"next_{latch}" for latch in LATCHES), "out"):
        operands = draw.sample(wires, 2) if gates else ["fault", draw.choice(wires)]
        gates[name] = operands, draw.sample(["00", "01", "10", "11"], draw.randint(1, 3))
        wires.append(name)
    return gates


def blif(gates):
    lines = [".model random", f".inputs {' '.join(INPUTS)} fault", ".outputs out"]
    lines += [f".latch next_{latch} {latch} 0" for latch in LATCHES]
    for name, (operands, high) in gates.items():
        lines += [f".names {' '.join(operands)} {name}", *(f"{pair} 1" for pair in high)]
    return "\n".join([*lines, ".end\n"])


def cycle(gates, state, inputs, fault):
    values = dict(zip((*LATCHES, *INPUTS, "fault"), (*state, *inputs, fault), strict=True))
    for name, ((one, other), high) in gates.items():
        values[name] = "01"[values[one] + values[other] in high]
    return values["out"], tuple(values[f"next_{latch}"] for latch in LATCHES)


def by_every_state(gates):
    seen, waiting = set(), [(("0",) * len(LATCHES),) * 2]
    while waiting:
        if (states := waiting.pop()) in seen:
            continue
        seen.add(states)
        for inputs in itertools.product("01", repeat=len(INPUTS)):
            sound, faulty = cycle(gates, states[0], inputs, "0"), cycle(gates, states[1], inputs, "1")
            if sound[0] != faulty[0]:
                return Proof.FAILS
            waiting.append((sound[1], faulty[1]))
    return Proof.HOLDS


def test_containment_never_contradicts_a_visit_to_every_state(tmp_path):
    decided = set()
    for seed in range(12):
        gates = random_gates(random.Random(seed))
        circuit, truth = Circuit(tmp_path, blif(gates), "fault"), by_every_state(gates)
        for tainted in (False, True):
            proof = contain(Session(tmp_path, 60), circuit, 1, tainted)
            assert proof in (truth, Proof.UNDECIDED), seed
            decided.add(proof)
        freed = list(circuit.graph.latches)[seed % 2 :: 2]
        assert contain(Session(tmp_path, 60), circuit, 1, seed > 5, freed) in (truth, Proof.UNDECIDED), seed
    assert {Proof.HOLDS, Proof.FAILS} <= decided


def test_a_graph_is_written_in_the_aiger_format():
    graph = Aig()
    enable, toggle, _unused = graph.node(), graph.node(), graph.node()
    graph.latches[toggle] = graph.both(enable, toggle ^ 1)
    # Gate 6 is 5 and 2, which the format stores as the differences 6 - 5 and 5 - 2.
    assert graph.write([toggle]) == b"aig 3 1 1 1 1\n6\n4\n\x01\x03"
