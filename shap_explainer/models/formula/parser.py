"""Reads a formula as an engineer types it. The grammar is the whitelist."""

import math
import operator
import re
from collections.abc import Sequence
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from ... import limits
from ...errors import InputError, printable, quoted, suggestion
from ...spec.features import Feature
from . import expression as ex
from .expression import Expression, Operation

_FUNCTIONS: dict[str, Operation] = {
    "abs": abs,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "atan": np.arctan,
    "min": np.minimum,
    "max": np.maximum,
}
_COMPARISONS: dict[str, Operation] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_BINARY: dict[str, Operation] = {"*": operator.mul, "/": np.divide, "and": ex.both, "or": ex.either}
_KEYWORDS = ("if", "else", "and", "or", "not")
_NAME = r"[^\W\d²³][^\W²³]*"
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)"
    rf"|(?P<name>{_NAME}|`[^`]+`)"
    r"""|(?P<word>"[^"]*"|'[^']*'|“[^”]*”)|(?P<symbol>\*\*|[<>=!]=|\S)"""
)
_TYPESET = {"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{MULTIPLICATION SIGN}": "*", "·": "*"}

# How tightly each operator holds its operands, as in Python.
_IF, _OR, _AND, _NOT, _COMPARE, _SUM, _PRODUCT, _SIGN, _POWER = range(1, 10)
_BINDING = {"if": _IF, "or": _OR, "and": _AND, "+": _SUM, "-": _SUM, "*": _PRODUCT, "/": _PRODUCT}
_BINDING |= {"**": _POWER, "^": _POWER} | dict.fromkeys(_COMPARISONS, _COMPARE)


def parse(text: str, features: Sequence[Feature]) -> Expression:
    limits.enforce(len(text), limits.FORMULA_LENGTH, "characters", "use a trained model instead")
    parser = _Parser(text, features)
    formula = parser.expression(0)
    parser.expect("", "put an operator such as * or + before it, and use a point for decimals")
    return formula


def spelled(name: str) -> str:
    """A feature's name as a formula must write it."""
    return name if re.fullmatch(_NAME, name) and name not in _KEYWORDS else f"`{name}`"


def in_quotes(word: str) -> str:
    """A category's word as a formula must write it."""
    return f"'{word}'" if '"' in word else f'"{word}"'


class _Token(NamedTuple):
    kind: str
    text: str
    position: int


class _Parser:
    def __init__(self, text: str, features: Sequence[Feature]) -> None:
        self._text = text
        self._features = {each.name: ex.feature(index) for index, each in enumerate(features)}
        self._categorical = {each.name: each for each in features if each.categories}
        tokens = [
            _Token(match.lastgroup or "", _TYPESET.get(match[0], match[0]), match.start())
            for match in _TOKEN.finditer(text)
        ]
        self._pending = [_Token("end", "", len(text)), *reversed(tokens)]
        self._binding: list[int] = []  # of each expression that is being read

    def expression(self, binding: int) -> Expression:
        """Everything up to the next operator that holds no tighter than `binding`."""
        self._binding.append(binding)
        self._check_depth(len(self._binding))
        left = self._operand()
        while self._next_binding() > binding:
            left = self._extend(left)
            self._check_depth(left.depth)
        self._binding.pop()
        return left

    def expect(self, text: str, fix: str) -> None:
        if self._pending[-1].text != text:
            raise self._unexpected(self._pending[-1], fix)
        self._pending.pop()

    def _extend(self, left: Expression) -> Expression:
        binding = self._next_binding()
        if binding == _SUM:
            parts = [p if s == "+" else ex.apply(operator.neg, p) for s, p in self._chain(_SUM)]
            return ex.total([left, *parts])
        if binding == _COMPARE:
            symbols, sides = zip(*self._chain(_COMPARE), strict=True)
            limits.enforce(len(sides), limits.COMPARISON_CHAIN, "comparisons in a row", "use `and`")
            return ex.apply(ex.comparison([_COMPARISONS[s] for s in symbols]), left, *sides)
        symbol = self._pending.pop().text
        if binding == _POWER:
            return ex.power(left, self.expression(_PRODUCT))
        right = self.expression(binding)
        if binding == _IF:
            self.expect("else", "write `a if condition else b`")
            return ex.apply(ex.choose, right, left, self.expression(0))
        return ex.apply(_BINARY[symbol], left, right)

    def _chain(self, binding: int) -> list[tuple[str, Expression]]:
        links = []
        while self._next_binding() == binding:
            links.append((self._pending.pop().text, self.expression(binding)))
        return links

    def _operand(self) -> Expression:
        token = self._pending.pop()
        if token.kind == "number":
            if math.isinf(value := float(token.text)):
                raise self._error(token, f"{quoted(token.text)} is too large", "rescale it")
            return ex.constant(value)
        if token.text == "(":
            inner = self.expression(0)
            self.expect(")", "close the bracket, or put an operator here")
            return inner
        if token.text == "+":
            return self.expression(_SIGN)
        if token.text == "-":
            return ex.apply(operator.neg, self.expression(_SIGN))
        if token.text == "not":
            return ex.apply(ex.negate, self.expression(_NOT))
        if token.kind == "word":
            return self._category_test(token)
        if token.kind != "name" or token.text in _KEYWORDS:
            raise self._unexpected(token, "a number, a feature or a bracket belongs here")
        name = token.text.strip("`")
        if self._pending[-1].text == "(" and (name in _FUNCTIONS or name not in self._features):
            return self._call(token)
        if name in self._categorical:
            return self._category_test(token)
        if name in self._features:
            return self._features[name]
        if name == "pi":
            return ex.constant(math.pi)
        fix = suggestion(name, map(spelled, self._features))
        raise self._error(token, f"{quoted(name)} is not a feature", fix)

    def _category_test(self, first: _Token) -> Expression:
        """Read `feature == "word"`. Nothing else is allowed, so no code enters arithmetic."""
        symbol, second = (self._pending.pop() if self._pending[1:] else first for _ in range(2))
        name, word = (second, first) if first.kind == "word" else (first, second)
        feature = self._categorical.get(name.text.strip("`"))
        if not feature:
            fix = "compare it with a feature that has `categories`"
            raise self._error(first, f"{printable(first.text, 60)} is a category's word", fix)
        if symbol.text not in ("==", "!=") or word.kind != "word":
            example = f"{spelled(feature.name)} == {in_quotes(feature.categories[0])}"
            raise self._error(name, f"{quoted(feature.name)} has categories", f"write {example}")
        if self._binding[-1] >= _COMPARE or self._next_binding() >= _COMPARE:
            fix = "put brackets around the comparison"
            raise self._error(name, f"{quoted(feature.name)} is no number", fix)
        try:
            code = feature.code(word.text[1:-1])
        except InputError:
            fix = suggestion(word.text[1:-1], feature.categories)
            what = f"{printable(word.text, 60)} is no category of {quoted(feature.name)}"
            raise self._error(word, what, fix) from None
        test = ex.comparison([_COMPARISONS[symbol.text]])
        return ex.apply(test, self._features[feature.name], ex.constant(code))

    def _call(self, token: _Token) -> Expression:
        name = token.text
        if name not in _FUNCTIONS:
            fix = suggestion(name, _FUNCTIONS)
            raise self._error(token, f"{quoted(name)} is not an allowed function", fix)
        arguments: list[Expression] = []
        while self._pending[-1].text == ("," if arguments else "("):
            self._pending.pop()
            arguments.append(self.expression(0))
        self.expect(")", "close the bracket, or put an operator here")
        takes_many = name in ("min", "max")
        if takes_many != (len(arguments) > 1):
            fix = "give it two or more" if takes_many else "give it one"
            raise self._error(token, f"{name} has {len(arguments)} arguments", fix)
        if not takes_many:
            return ex.apply(_FUNCTIONS[name], *arguments)
        # Two at a time, so that a long list does not hold an array for each argument.
        self._check_depth(len(arguments) + max(argument.depth for argument in arguments))
        return reduce(partial(ex.apply, _FUNCTIONS[name]), arguments)

    def _next_binding(self) -> int:
        return _BINDING.get(self._pending[-1].text, 0)

    def _check_depth(self, depth: int) -> None:
        limits.enforce(depth, limits.FORMULA_DEPTH, "levels of nesting", "flatten the formula")

    def _unexpected(self, token: _Token, fix: str) -> InputError:
        what = f"{quoted(token.text)} is unexpected" if token.text else "the formula ends early"
        return self._error(token, what, fix)

    def _error(self, token: _Token, what: str, fix: str) -> InputError:
        near = self._text[max(0, token.position - 15) : token.position + 20]
        return InputError(f"{what} at character {token.position + 1}, near {quoted(near)}; {fix}")
