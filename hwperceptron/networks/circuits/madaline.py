"""A hidden layer that learns: when the vote is wrong, the wrong unit nearest its threshold is taught."""

import enum

import pyrtl

from hwperceptron.hardware.egress import Result
from hwperceptron.hardware.wires import Wire, choose, const, drive, join
from hwperceptron.networks.circuits import glue
from hwperceptron.networks.circuits.banked import banked
from hwperceptron.networks.layer import Layer
from hwperceptron.spec import CoreSpec
from hwperceptron.values import Weights

Phase = enum.Enum("Phase", "IDLE ASK GATHER VOTE COUNT TEACH TAUGHT REPLY")


def madaline(
    inlet: CoreSpec, outlet: CoreSpec, vote: Layer, spec: CoreSpec, weights: Weights | None
) -> pyrtl.Block:
    with glue.network(inlet, outlet, spec) as (block, outside):
        clock, done = outside.clock, Wire(1)
        layer = banked(outside, inlet, spec, weights, done, {})
        exemplar, unit, label = layer.exemplar, layer.answer, layer.exemplar.label[0]
        ballot, outcome = glue.streams(vote.spec)
        with glue.part("vote", "the output unit, with fixed weights"):
            glue.core(clock, vote.spec, vote.weights, ballot, outcome, None)
            drive(outcome.tready, const(1))
        voted = glue.answer(vote.spec, outcome)

        with glue.part("madaline", "ask every hidden unit, vote, and teach one if the vote is wrong"):
            at, sent = glue.Phases(clock, Phase), Wire(1)
            asked, all_asked = glue.cycling(clock, "asked", spec.banks, at[Phase.ASK] & sent)
            hears = unit.valid & ~at[Phase.TAUGHT]
            heard, all_heard = glue.cycling(clock, "heard", spec.banks, hears)
            fire = pyrtl.Register(spec.banks, "fire")
            clock.when(hears).load(fire, join([fire, unit.fire])[1:])

            # Wrong units' sums all have one sign, so the one's complement orders them as abs(z) does.
            least, distance = pyrtl.Register(spec.z_bits, "least"), choose(label, ~unit.z, unit.z)
            nearer = hears & (unit.fire ^ label) & (distance < least)
            far = const(-1, spec.z_bits)
            clock.when(nearer | at[Phase.IDLE]).load(least, choose(at[Phase.IDLE], far, distance))
            nearest = clock.when(nearer).register("nearest", heard, reset=0)

            teaching = at[Phase.TEACH]
            lesson = exemplar._replace(valid=at[Phase.ASK] | teaching, learn=teaching)
            bank = choose(teaching, nearest, asked)
            drive(sent, glue.offer(clock, layer.spec, layer.source, lesson, bank))
            with pyrtl.name_scope("ballot"):
                cast = glue.offer(clock, vote.spec, ballot, glue.question(at[Phase.VOTE], fire))
            z = clock.when(voted.valid).register("z", voted.z)
            updated = clock.when(unit.valid).register("updated", unit.updated)
            result = Result(at[Phase.REPLY], [z], const(0), updated, exemplar.bad)
            drive(done, glue.reply(clock, outlet, outside.sink, result))
            at.move(
                [
                    (Phase.IDLE, layer.start & exemplar.bad, Phase.TEACH),
                    (Phase.IDLE, layer.start, Phase.ASK),
                    (Phase.ASK, sent & all_asked, Phase.GATHER),
                    (Phase.GATHER, hears & all_heard, Phase.VOTE),
                    (Phase.VOTE, cast, Phase.COUNT),
                    (Phase.COUNT, voted.valid & exemplar.learn & (voted.fire ^ label), Phase.TEACH),
                    (Phase.COUNT, voted.valid, Phase.REPLY),
                    (Phase.TEACH, sent, Phase.TAUGHT),
                    (Phase.TAUGHT, unit.valid, Phase.REPLY),
                    (Phase.REPLY, done, Phase.IDLE),
                ]
            )
    return block
