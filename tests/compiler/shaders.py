"""Seeded, valid WGSL whose results do not depend on how a driver rounds or regroups.

Floats are small multiples of a quarter. Every operator has an operand that is no constant, since
an overflow of constants is an error.
"""

import random

INTEGERS = ("i32", "u32", "i64", "u64")
SUFFIXES = {"i32": "i", "u32": "u", "f32": "f", "i64": "li", "u64": "lu", "f64": "lf"}
INPUTS = 8


class Program:
    """`text` has a function `run`, which reads the first words of `words` and writes the rest."""

    def __init__(self, seed, scalars, statements=6):
        self.random, self.scalars = random.Random(seed), scalars
        self.outputs = self.serial = 0
        self.names = {kind: [] for kind in scalars}
        lines = ["@group(0) @binding(0) var<storage, read_write> words: array<u32>;"]
        for kind in scalars:
            lines += self.declarations(kind)
        lines.append("fn run(group: u32, thread: u32) {")
        for kind in scalars:
            given = [self.given(kind) for _ in range(6)]
            lines += [
                f"var a_{kind} = array({given[0]}, {self.constant(kind)}, {given[1]});",
                f"var v_{kind} = vec3(vec2({given[2]}, {self.constant(kind)}), {given[3]});",
                f"var s_{kind} = Pair_{kind}({given[4]}, vec2<{kind}>({self.constant(kind)}));",
                f"var x_{kind}: Own_{kind} = {given[5]};",
                f"let p_{kind} = &a_{kind};",
            ]
        lines += [self.statement(2) for _ in range(statements)]
        for kind in scalars:
            lanes = [f"{name}_{kind}[{n}]" for name in "av" for n in range(3)]
            others = f"s_{kind}.one", f"s_{kind}.two.y", f"x_{kind}", f"state_{kind}"
            lines += [self.output(kind, place) for place in [*lanes, *others]]
        self.text = "\n".join([*lines, "}"])

    def pick(self, *options):
        """One of some texts, or what one of some functions gives."""
        chosen = self.random.choice(options)
        return chosen() if callable(chosen) else chosen

    def declarations(self, kind):
        numbers = [self.number(kind) for _ in range(3)]
        return [
            f"alias Own_{kind} = {kind};",
            f"struct Pair_{kind} {{ one: {kind}, two: vec2<Own_{kind}>, }}",
            f"const TABLE_{kind} = array({', '.join(numbers)});",
            f"var<private> state_{kind}: {kind} = 1;",
            f"fn bump_{kind}() -> {kind} {{ state_{kind} += 1; return 2; }}",
            f"fn swap_{kind}(p: ptr<function, array<{kind}, 3>>) -> {kind} {{",
            "    let first = p[0]; p[0] = (*p)[2]; (*p)[2] = first; return first; }",
        ]

    def given(self, kind):
        low, high = [f"words[{self.random.randrange(INPUTS)}]" for _ in range(2)]
        if kind in ("i64", "u64"):
            return f"bitcast<{kind}>((u64({high}) << 32) | u64({low}))"
        return f"bitcast<{kind}>({low})" if kind in INTEGERS else f"{kind}({low} & 63)"

    def output(self, kind, text):
        if kind not in INTEGERS:
            text = f"{'i64' if kind == 'f64' else 'i32'}({text} * 4)"
        words = [f"u32({text})", *[f"u32({text} >> 32)"] * ("64" in kind)]
        first, self.outputs = INPUTS + self.outputs, self.outputs + len(words)
        return " ".join([f"words[{first + n}] = {word};" for n, word in enumerate(words)])

    def number(self, kind):
        """A constant expression with no type."""
        a, b = self.random.randrange(1, 20), self.random.randrange(1, 8)
        whole = [
            f"{a}",
            hex(a),
            f"({a} / {b})",
            f"(9 + -{a} % {b})",
            f"max({a}, {b})",
            f"({a} << 1)",
        ]
        whole += [f"(vec2({a}, {b}) * 2).y", f"select({a}, {b}, {a} < {b})", f"(20 + -{a} / {b})"]
        if kind in INTEGERS:
            return self.pick(*whole)
        fractions = [
            f"{a}.25",
            f"{a}.",
            ".5",
            "0x1.8p1",
            f"{a}E1",
            f"({a} / 4.0)",
            f"sqrt({b * b}.0)",
        ]
        # float32 holds neither of these.
        fractions += ["16777217.0", "floor(123456789.5)"] * (kind == "f64")
        return self.pick(*fractions)

    def constant(self, kind):
        return self.pick(
            lambda: self.number(kind),
            f"TABLE_{kind}[{self.random.randrange(3)}]",
            f"{self.random.randrange(9)}{'.0' * (kind not in INTEGERS)}{SUFFIXES[kind]}",
        )

    def index(self):
        return self.pick("0", "2u", "words[0] % 3", "u32(words[1] < words[2])")

    def place(self, kind):
        array = self.pick(f"a_{kind}", f"p_{kind}", f"(*p_{kind})")
        return self.pick(
            f"x_{kind}",
            f"state_{kind}",
            f"{array}[{self.index()}]",
            f"v_{kind}.{self.pick(*'xyzrgb')}",
            f"s_{kind}.{self.pick('one', 'two.x', 'two[1]')}",
        )

    def vector(self, kind, depth):
        """Of two lanes."""
        if not depth:
            return self.pick(f"s_{kind}.two", f"v_{kind}.{self.pick('zx', 'gg', 'xy')}")
        whole, one = self.vector(kind, depth - 1), self.value(kind, depth - 1)
        return self.pick(
            f"({whole} {self.pick('+', '-')} {one})",
            f"vec2({one}, {self.constant(kind)})",
            f"({whole} * vec2(2, 3))",
            f"select({whole}, vec2({one}), v_{kind}.xy < v_{kind}.zz)",
        )

    def condition(self, depth):
        kind = self.pick(*self.scalars)
        comparison = self.pick("<", "<=", "==", "!=", ">", ">=")
        text = f"({self.value(kind, depth)} {comparison} {self.operand(kind, 0)})"
        if not depth:
            return text
        return self.pick(text, f"!{text}", f"({text} {self.pick('&&', '||')} {self.condition(0)})")

    def operand(self, kind, depth):
        return self.pick(lambda: self.constant(kind), *[lambda: self.value(kind, depth)] * 2)

    def value(self, kind, depth):
        """An expression that is no constant."""
        if not depth:
            calls = f"bump_{kind}()", f"swap_{kind}(&a_{kind})"
            return self.pick(*[lambda: self.place(kind)] * 5, *calls, *self.names[kind])
        a, b = self.value(kind, depth - 1), self.operand(kind, depth - 1)
        source = self.pick(*[x for x in self.scalars if x in INTEGERS])
        options = [
            f"({a} {self.pick('+', '-')} {b})",
            f"({b} {self.pick('+', '-')} {a})",
            f"{self.pick('min', 'max')}({a}, {b})",
            lambda: f"select({a}, {b}, {self.condition(0)})",
            lambda: f"{self.vector(kind, depth)}.{self.pick(*'xyrg')}",
            lambda: f"{kind}({self.value(source, depth - 1)} & 255)",
            lambda: f"{kind}({self.condition(0)})",
            f"Pair_{kind}({b}, vec2({a})).two.y",
        ]
        options += [f"-({a})", f"abs({a})"] * (kind[0] != "u")
        if kind not in INTEGERS:
            return self.pick(*options, f"({a} * 3)")
        options += [f"({a} {symbol} {b})" for symbol in "*&|^"]
        options += [
            f"({a} {self.pick('<<', '>>')} {self.pick('7', 'words[3]', 'words[4]')})",
            f"~{a}",
        ]
        # Some drivers' signed remainder is wrong for negative operands.
        options += [f"({a} {self.pick('/', '%')} (x_{kind} & 3))"] * (kind[0] == "u")
        return self.pick(*options)

    def stored(self, kind):
        """Floats are kept small enough to stay exact."""
        value, most = self.value(kind, 2), "1e9" if kind == "f64" else "1e3"
        return value if kind in INTEGERS else f"clamp({value}, -{most}, {most})"

    def block(self, depth, last=""):
        outer = {kind: list(names) for kind, names in self.names.items()}
        text, self.names = " ".join([self.statement(depth) for _ in range(2)]), outer
        return f"{{ {text} {last} }}"

    def declaration(self, kind):
        self.serial += 1
        name = self.pick(f"n{self.serial}", f"größe{self.serial}")
        text = (
            f"{self.pick('let', 'var')} {name}{self.pick('', f': {kind}')} = {self.stored(kind)};"
        )
        self.names[kind].append(name)
        return text

    def statement(self, depth):
        kind = self.pick(*self.scalars)
        options = [
            lambda: f"{self.place(kind)} = {self.stored(kind)};",
            lambda: f"{self.place(kind)} {self.pick('+=', '-=')} {self.constant(kind)};",
            f"a_{kind}[u32(bump_{kind}())] += 1;",
            lambda: f"{self.place(kind)}{self.pick('++', '--') if kind in INTEGERS else ' += 1'};",
            lambda: self.declaration(kind),
            lambda: self.output(kind, self.place(kind)) + " /* a /* nested */ comment */",
            lambda: f"_ = {self.value(kind, 1)};",
        ]
        if not depth:
            return self.pick(*options)

        def block(last=""):
            return self.block(depth - 1, last)

        i = f"i{depth}"
        return self.pick(
            *options,
            lambda: f"if {self.condition(1)} {block()} else if {self.condition(0)} {block()}",
            lambda: f"if {self.condition(1)} {block()} else {block()}",
            lambda: (
                f"for (var {i} = 0; {i} < 3; {i}++) {{ if {i} == 1 {{ continue; }} {block()} }}"
            ),
            lambda: (
                f"{{ var {i} = 0u; loop {block(f'continuing {{ {i}++; break if {i} > 1; }}')} }}"
            ),
            lambda: (
                f"switch words[5] % 4 {{ case 0, 2: {block('break;')} case 3, default {block()} }}"
            ),
        )
