"""Seeded random netlists: arbitrary ones, and ones in the style that the JIT optimises, with faults."""

import random

import pyrtl

WIDTHS = (1, 1, 1, 2, 3, 5, 7, 8, 9, 15, 16, 17, 24, 31, 32, 33, 48, 63, 64, 65, 70, 128, 131)


def interesting(rng, width):
    top = 1 << width
    return rng.choice([0, 1, top - 1, top >> 1, (top >> 1) - 1, *(rng.randrange(top) for _ in range(5))])


def fit(wire, width, signed=False):
    if len(wire) >= width:
        return wire[:width]
    return wire.sign_extended(width) if signed else wire.zero_extended(width)


def observe(wire, name):
    """An output, and a register that shows it to `Engine.get` a cycle later."""
    output, register = pyrtl.Output(len(wire), f"out_{name}"), pyrtl.Register(len(wire), f"seen_{name}")
    output <<= wire
    register.next <<= wire


def operation(rng, a, b, c):
    """One random operation. The same seed gives the same operation on other wires of these widths."""
    low = rng.randrange(len(a))
    constant = pyrtl.Const(interesting(rng, len(a)), len(a))
    width = rng.choice(WIDTHS)
    choices = [
        lambda: a & b,
        lambda: a | b,
        lambda: a ^ b,
        lambda: ~a,
        lambda: a.nand(b),
        lambda: a + b,
        lambda: a - b,
        lambda: fit(a * b, min(len(a) + len(b), 140)),
        lambda: a + constant,
        lambda: constant - a,
        lambda: a & constant,
        lambda: a < b,
        lambda: a > b,
        lambda: a == b,
        lambda: a == constant,
        lambda: a >= constant,
        lambda: pyrtl.signed_add(a, b),
        lambda: pyrtl.signed_sub(a, b),
        lambda: fit(pyrtl.signed_mult(a, b), min(len(a) + len(b), 140)),
        lambda: pyrtl.signed_lt(a, b),
        lambda: pyrtl.signed_ge(a, constant),
        lambda: pyrtl.signed_gt(a, b),
        lambda: pyrtl.select(c[-1], a, b),
        lambda: pyrtl.select(~c[0], a, constant),
        lambda: fit(pyrtl.concat(a, b, c), min(len(a) + len(b) + len(c), 200)),
        lambda: pyrtl.concat(a[low:], a[: low + 1]),
        lambda: pyrtl.concat(a[-1], a[-1], b[0], b[0], a),
        lambda: pyrtl.concat(a, pyrtl.Const(0, 3)),
        lambda: a[low:],
        lambda: a[: low + 1],
        lambda: a[low],
        lambda: a[::-1],
        lambda: a[low::2],
        lambda: fit(a, width),
        lambda: fit(a, width, signed=True),
    ]
    return rng.choice(choices)()


def arbitrary(seed, size=60):
    rng, block = random.Random(seed), pyrtl.Block()
    with pyrtl.set_working_block(block):
        inputs = [pyrtl.Input(rng.choice(WIDTHS), f"in{i}") for i in range(4)]
        widths = [rng.choice(WIDTHS) for _ in range(8)]
        names = [f"r{i}" if i < 6 else "" for i in range(8)]
        registers = [pyrtl.Register(w, n, interesting(rng, w)) for w, n in zip(widths, names, strict=True)]
        options = {"addrwidth": 3, "asynchronous": True, "max_read_ports": None}
        memories = [
            pyrtl.MemBlock(rng.choice(WIDTHS), name=name, **options) for name in ("m0", "m1", "table")
        ]
        width = rng.choice(WIDTHS)
        rom = pyrtl.RomBlock(width, romdata=[interesting(rng, width) for _ in range(8)], **options)
        pool = inputs + registers
        pool += [pyrtl.as_wires(memory[fit(rng.choice(pool), 3)]) for memory in (*memories, rom)]
        for _ in range(size):
            if rng.random() < 0.05:
                pool.append(pyrtl.as_wires(rng.choice([*memories, rom])[fit(rng.choice(pool), 3)]))
            pool.append(operation(rng, *rng.choices(pool, k=3)))
        enables = [rng.choice(pool)[0] for _ in range(4)]
        for register in registers:
            value = fit(rng.choice(pool), len(register))
            for _ in range(rng.randrange(4)):
                enable = (
                    rng.choice(enables) & rng.choice(enables) if rng.random() < 0.3 else rng.choice(enables)
                )
                arms = [value, register if rng.random() < 0.7 else fit(rng.choice(pool), len(register))]
                value = pyrtl.select(enable, *rng.sample(arms, 2))
            register.next <<= value
        for memory in memories[:2]:
            data = fit(rng.choice(pool), memory.bitwidth)
            memory[fit(rng.choice(pool), 3)] <<= pyrtl.MemBlock.EnabledWrite(data, rng.choice(enables))
        for index, wire in enumerate(rng.sample(pool, rng.choice([3, size // 2]))):
            observe(wire, f"w{index}x")
        halt = pyrtl.Output(1, "halt")
        halt <<= enables[0] & enables[1] & rng.choice(pool)[-1]
    return block


class _Lanes:
    """Arrays of lanes that feed one another through registers, memories, trees and wide words."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.count = rng.choice([4, 5, 8, 9, 12, 17, 33])
        self.faults = rng.choice([0, 0, 0.02])
        self.resetn = pyrtl.Input(1, "resetn")
        self.noise = pyrtl.Input(12, "noise")
        self.enables = [
            self.noise[0] | self.noise[1],
            self.noise[2],
            ~self.noise[3],
            self.noise[4] & self.noise[2],
        ]
        self.names = (f"{letter}{digit}x" for letter in "abcdefgh" for digit in range(10))
        widths = [rng.choice([1, 3, 8, 8, 16, 18, 32, 60]) for _ in range(3)]
        table = pyrtl.MemBlock(widths[0] * self.count + 9, 2, "table", asynchronous=True)
        self.arrays = [
            self.cut(pyrtl.as_wires(table[self.noise[5:7]]), widths[0], rng.choice([0, 3, 8])),
            self.cut(pyrtl.Input(widths[1] * self.count, "data"), widths[1], 0),
        ]
        state = self.declare(widths[2], self.count)
        self.arrays.append(state)
        for _ in range(12):
            rng.choice([self.combine] * 4 + [self.latch, self.latch, self.tree, self.store, self.permute])()
        self.drive(state, [fit(wire, widths[2]) for wire in self.arrays[-1]])
        self.latch()

    def cut(self, word, width, first):
        return [word[first + lane * width : first + (lane + 1) * width] for lane in range(self.count)]

    def pick(self):
        return self.rng.choice(self.arrays[-4:] if self.rng.random() < 0.6 else self.arrays)

    def faulty(self, wire):
        if self.rng.random() >= self.faults:
            return wire
        return self.rng.choice([~wire, pyrtl.Const(0, len(wire)), fit(wire + 1, len(wire)), wire[::-1]])

    def declare(self, width, count):
        stem = next(self.names)
        return [
            pyrtl.Register(width, f"{stem}_{i // 2}_{i % 2}", interesting(self.rng, width))
            for i in range(count)
        ]

    def drive(self, registers, values):
        rng = self.rng
        for _ in range(rng.randrange(3)):
            enable, style = rng.choice(self.enables), rng.randrange(5)
            for lane, register in enumerate(registers):
                chosen = self.faulty(enable & (self.noise[7:9] == lane % 4) if style < 2 else enable)
                if style in (0, 2):
                    values[lane] = pyrtl.select(chosen, fit(self.noise, len(register)), values[lane])
                else:
                    values[lane] = pyrtl.select(chosen, values[lane], self.faulty(register))
        reset = rng.random() < 0.6
        for register, value in zip(registers, values, strict=True):
            start = pyrtl.Const(register.reset_value, len(register))
            register.next <<= pyrtl.select(self.faulty(self.resetn), value, start) if reset else value

    def combine(self):
        seed, operands = self.rng.random(), [self.pick() for _ in range(3)]
        if self.rng.random() < 0.3:
            operands[2] = [self.rng.choice(self.enables)] * self.count
        lanes = [operation(random.Random(seed), *wires) for wires in zip(*operands, strict=True)]
        self.arrays.append([self.faulty(wire[:66]) for wire in lanes])

    def permute(self):
        array, step = self.pick(), self.rng.choice([1, 2, 3, self.count])
        self.arrays.append([array[(lane // step + 1) % self.count] for lane in range(self.count)])

    def latch(self, values=None):
        values = list(values or self.pick())
        registers = self.declare(len(values[0]), len(values))
        self.drive(registers, values)
        if len(registers) == self.count:
            self.arrays.append(registers)
        return registers

    def tree(self):
        level, style, latching = self.pick(), self.rng.randrange(5), self.rng.choice([0, 0, 0.5])
        join = [
            pyrtl.signed_add,
            lambda a, b: a + b,
            lambda a, b: a | b,
            lambda a, b: a & b,
            lambda a, b: a ^ b,
        ]
        limit = self.rng.choice([80, 80, len(level[0]) + 1])
        while len(level) > 1:
            half = len(level) // 2
            sums = [self.faulty(join[style](level[i], level[i + half])[:limit]) for i in range(half)]
            level = sums + [fit(odd, len(sums[0]), signed=style == 0) for odd in level[2 * half :]]
            if self.rng.random() < latching:
                level = self.latch(level)
        observe(level[0], next(self.names))
        self.enables.append(level[0][0])

    def store(self):
        array, extra = self.pick(), self.rng.choice([[], [self.noise[:5]]])
        word = pyrtl.concat_list([*extra, *array])
        observe(pyrtl.concat_list([wire[-1] for wire in array] + extra), next(self.names))
        if self.rng.random() < 0.5:
            memory = pyrtl.MemBlock(len(word), 2, next(self.names), asynchronous=True)
            memory[self.noise[8:10]] <<= pyrtl.MemBlock.EnabledWrite(word, self.rng.choice(self.enables))
            kept = pyrtl.as_wires(memory[self.noise[10:12]])
        else:
            kept = pyrtl.Register(len(word), next(self.names), interesting(self.rng, len(word)))
            self.drive([kept], [word])
        if self.rng.random() < 0.5:
            kept = pyrtl.select(self.rng.choice(self.enables), kept, word)
        self.arrays.append(self.cut(kept, len(array[0]), 5 * len(extra)))


def laned(seed):
    block = pyrtl.Block()
    with pyrtl.set_working_block(block):
        _Lanes(seed)
    return block
