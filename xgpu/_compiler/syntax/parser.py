"""Parses WGSL by recursive descent, and tells local names from the module's."""

from collections.abc import Callable, Sequence

from xgpu._compiler.syntax.tokens import CLOSE, OPEN, SourceError, tokens_of
from xgpu._compiler.syntax.tree import NOTHING, Node

MAX_NESTING = 127
"""The deepest nesting of brackets, blocks and prefix operators, counted together."""

_LEVELS = ["||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %"]
_PRECEDENCE = {symbol: level for level, own in enumerate(_LEVELS) for symbol in own.split()}
_AFTER_NAMES = frozenset([OPEN, "(", "[", "."])
_PREFIXES = frozenset("-!~&*")
_ASSIGNMENTS = frozenset(["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="])
_WORDS = (
    "alias break case const const_assert continue continuing default diagnostic discard else "
    "enable false fn for if let loop override requires return struct switch true var while _"
)
_KEYWORDS = frozenset(_WORDS.split())
_TAKE_WORDS = ("builtin", "interpolate", "diagnostic")


def parse(source: str) -> list[Node]:
    """The declarations and directives of a source with no comments."""
    parser, declarations = _Parser(source), []
    while parser.tokens[parser.at]:
        if not parser.skip(";"):
            declarations.append(parser.attributed(parser.declaration))
    return declarations


class _Parser:
    def __init__(self, source: str) -> None:
        self.tokens, self._starts, self._ends = tokens_of(source)
        self.at = self._depth = 0
        self._locals: set[str] = set()

    def _node(self, kind: str, text: str, parts: Sequence[Node], first: int) -> Node:
        """A node that spans the tokens from `first` to the last one that was read."""
        return Node(kind, text, parts, self._starts[first], self._ends[self.at - 1])

    def _unexpected(self, wanted: str) -> SourceError:
        token = self.tokens[self.at].removeprefix("template ")
        found = f"`{token}`" if token else "the end of the source"
        return SourceError(f"expected {wanted}, found {found}", self._starts[self.at - (not token)])

    def _descend(self) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise SourceError(f"this nests more than {MAX_NESTING} deep", self._starts[self.at])

    def skip(self, token: str) -> bool:
        found = self.tokens[self.at] == token
        self.at += found
        return found

    def _expect(self, token: str) -> None:
        if not self.skip(token):
            raise self._unexpected(f"`{token[-1]}`")

    def _word(self, kind: str = "word") -> Node:
        at, token = self.at, self.tokens[self.at]
        if token in _KEYWORDS or not token.isidentifier():
            raise self._unexpected("a name")
        self.at += 1
        return Node(kind, token, (), self._starts[at], self._ends[at])

    def _list(self, item: Callable[[], Node], closing: str) -> list[Node]:
        items = []
        while not self.skip(closing):
            items.append(item())
            if not self.skip(","):
                self._expect(closing)
                break
        return items

    def _dotted(self) -> Node:
        word = self._word()
        return self._word() if self.skip(".") else word

    def attributed(self, item: Callable[[], Node]) -> Node:
        attributes = []
        while self.skip("@"):
            first = self.at - 1
            name = "diagnostic" if self.skip("diagnostic") else self._word().text
            argument = self._dotted if name in _TAKE_WORDS else self._expression
            arguments = self._list(argument, ")") if self.skip("(") else []
            attributes.append(self._node("attribute", name, arguments, first))
        node = item()
        if attributes:
            node.attributes = attributes
        return node

    def declaration(self) -> Node:
        first, keyword = self.at, self.tokens[self.at]
        if self.skip("fn"):
            name = self._word("name")
            self._expect("(")
            parameters = self._list(lambda: self.attributed(self._parameter), ")")
            result = self.attributed(self._name) if self.skip("->") else NOTHING
            self._locals = {parameter.text for parameter in parameters}
            block, self._locals = self._block(), set()
            return self._node("fn", name.text, [name, result, block, *parameters], first)
        if self.skip("struct"):
            name = self._word("name")
            self._expect("{")
            fields = self._list(lambda: self.attributed(self._field), "}")
            return self._node("struct", name.text, [name, *fields], first)
        if keyword in ("enable", "requires", "diagnostic"):
            self.at += 1
            words = self._list(self._dotted, ")" if self.skip("(") else ";")
            return self._node("directive", keyword, words, first)
        if keyword == "}":
            raise SourceError("this `}` closes nothing", self._starts[first])
        if keyword not in ("var", "const", "override", "alias", "const_assert"):
            raise self._unexpected("a declaration")
        return self._ended(self._simple() if keyword == "const_assert" else self._variable("name"))

    def _field(self, kind: str = "field", name_kind: str = "word") -> Node:
        first, name = self.at, self._word(name_kind)
        self._expect(":")
        return self._node(kind, name.text, [name, self._name()], first)

    def _parameter(self) -> Node:
        return self._field("parameter", "local")

    def _variable(self, name_kind: str) -> Node:
        first, keyword = self.at, self.tokens[self.at]
        self.at += 1
        space = self._list(self._word, CLOSE) if keyword == "var" and self.skip(OPEN) else []
        name = self._word(name_kind)
        written = self._name() if keyword != "alias" and self.skip(":") else NOTHING
        value = NOTHING
        if self.tokens[self.at] == "=" or written is NOTHING or keyword not in ("var", "override"):
            self._expect("=")
            value = self._expression()
        if name_kind == "local":
            self._locals.add(name.text)
        return self._node(keyword, name.text, [name, written, value, *space], first)

    def _ended(self, node: Node) -> Node:
        self._expect(";")
        node.end = self._ends[self.at - 1]
        return node

    def _block(self) -> Node:
        if self.tokens[self.at] == "@":
            return self.attributed(self._block)
        first, outer, statements = self.at, self._locals, []
        self._expect("{")
        self._descend()
        self._locals = set(outer)
        while not self.skip("}"):
            if not self.tokens[self.at]:
                raise SourceError("this `{` is never closed", self._starts[first])
            if not self.skip(";"):
                statements.append(self._statement())
        self._locals, self._depth = outer, self._depth - 1
        return self._node("block", "", statements, first)

    def _statement(self) -> Node:
        first, word = self.at, self.tokens[self.at]
        if word == "@":
            return self.attributed(self._statement)
        if word == "{":
            return self._block()
        if word == "if":
            branches = [self._branch(first)]
            while branches[-1].parts[0] is not NOTHING and self.skip("else"):
                branches.append(self._branch(self.at - 1))
            return self._node("if", "", branches, first)
        if word in ("for", "while", "loop"):
            return self._loop()
        if self.skip("continuing"):
            return self._node(word, "", [self._block()], first)
        if self.skip("switch"):
            parts = [self._expression()]
            self._expect("{")
            while not self.skip("}"):
                parts.append(self._case())
            return self._node(word, "", parts, first)
        if word in ("return", "break", "continue", "discard"):
            self.at += 1
            has_value = word == "return" or (word == "break" and self.skip("if"))
            value = self._unless(";", self._expression) if has_value else NOTHING
            return self._ended(self._node(word, "", [value], first))
        return self._ended(self._simple())

    def _unless(self, token: str, item: Callable[[], Node]) -> Node:
        return NOTHING if self.tokens[self.at] == token else item()

    def _branch(self, first: int) -> Node:
        condition = self._expression() if self.skip("if") else NOTHING
        return self._node("branch", "", [condition, self._block()], first)

    def _loop(self) -> Node:
        first, outer, header = self.at, self._locals, [NOTHING] * 3
        self.at, self._locals = first + 1, set(outer)
        if self.tokens[first] == "while":
            header[1] = self._expression()
        elif self.tokens[first] == "for":
            self._expect("(")
            for index, closing in enumerate(";;)"):
                header[index] = self._unless(
                    closing, self._expression if index == 1 else self._simple
                )
                self._expect(closing)
        body, self._locals = self._block(), outer
        return self._node("loop", "", [*header, body], first)

    def _case(self) -> Node:
        """A case of a `switch`. The selector `default` becomes `NOTHING`."""
        first, selectors = self.at, list[Node]()
        if self.tokens[first] != "default":
            self._expect("case")
        while not selectors or (self.skip(",") and self.tokens[self.at] not in (":", "{")):
            selectors.append(NOTHING if self.skip("default") else self._expression())
        self.skip(":")
        return self._node("case", "", [self._block(), *selectors], first)

    def _simple(self) -> Node:
        """A statement that may stand in the header of a `for`."""
        first, word = self.at, self.tokens[self.at]
        if word in ("let", "var", "const"):
            return self._variable("local")
        if self.skip("const_assert"):
            return self._node(word, "", [self._expression()], first)
        if self.skip("_"):
            self._expect("=")
            return self._node("evaluate", "", [self._expression()], first)
        target = self._operand()
        symbol = self.tokens[self.at]
        if symbol in _ASSIGNMENTS or symbol in ("++", "--"):
            self.at += 1
            value = self._expression() if symbol in _ASSIGNMENTS else NOTHING
            return self._node("assign", symbol, [target, value], first)
        if target.kind != "call":
            raise self._unexpected("an assignment")
        return self._node("evaluate", "", [target], first)

    def _name(self) -> Node:
        name = self._word("local" if self.tokens[self.at] in self._locals else "name")
        if self.skip(OPEN):
            name.parts = self._list(self._expression, CLOSE)
            name.end = self._ends[self.at - 1]
            for space_or_access in name.parts[::2] if name.text == "ptr" else ():
                space_or_access.kind = "word"
        return name

    def _expression(self, least: int = 0) -> Node:
        left, tokens = self._operand(), self.tokens
        while (level := _PRECEDENCE.get(symbol := tokens[self.at], -1)) >= least:
            self.at += 1
            right = self._expression(level + 1)
            left = Node("binary", symbol, (left, right), left.at, right.end)
        return left

    def _operand(self) -> Node:
        tokens, first = self.tokens, self.at
        token = tokens[first]
        is_name = token.isidentifier() and token not in _KEYWORDS
        if is_name and tokens[first + 1] not in _AFTER_NAMES:
            self.at += 1  # Most operands are bare names, so they take a short way.
            kind = "local" if token in self._locals else "name"
            return Node(kind, token, (), self._starts[first], self._ends[first])
        self._descend()
        if is_name:
            node = self._name()
            if self.skip("("):
                node = self._node("call", token, [node, *self._list(self._expression, ")")], first)
        elif token.lstrip(".")[:1].isdigit() or token in ("true", "false"):
            self.at += 1
            node = self._node("literal", token, (), first)
        elif token in _PREFIXES:
            self.at += 1
            node = self._node("unary", token, [self._operand()], first)
        elif self.skip("("):
            inner = self._expression()
            self._expect(")")
            node = self._node("parentheses", "", [inner], first)
        else:
            raise self._unexpected("an expression")
        while (token := tokens[self.at]) in ("[", "."):
            self.at += 1
            if token == ".":
                node = self._node("member", self._word().text, [node], first)
            else:
                index = self._expression()
                self._expect("]")
                node = self._node("index", "", [node, index], first)
        self._depth -= 1
        return node
