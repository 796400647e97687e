"""The one grammar of dagitty and DOT text, and the quoting of names in both."""

import re
import unicodedata
from functools import cache, partial
from typing import Any, NamedTuple

from lark import Lark, Token, Transformer

from causalviz.graph.draft import not_a_dag
from causalviz.graph.parsing import parse, syntax_error, unexpected

# Keywords are left to the reader, as `edge` or `dag` is a fair name for a variable.
_GRAMMAR = r"""
start: _body
_body: (statement | setting | ";")*
setting: text "=" _value
statement: _end (ARROW _end)* attributes*
_end: names | group
names: name ("," name)*
name: text (":" text)*
group: [SUBGRAPH [text]] "{" _body "}"
attributes: "[" (attribute | "," | ";")* "]"
attribute: text ("=" _value)?
_value: text | number | html
number: NUMBER
html: HTML
text: WORD | STRING ("+" STRING)*

ARROW.2: /<->|<-@|@->|@-@|@--|--@|->|<-|--/
SUBGRAPH.2: /subgraph(?=\s*+\{|\s++[\w"])/i
NUMBER.2: /[-+]?(\d++\.?\d*+|\.\d++)[eE][-+]\d++|[-+][\d.]++/
WORD: /(?:[\w.]|[^\x00-\x7f\s])++/
STRING: /"(?:[^"\\]|\\.)*+"/s
HTML: /<(?:[^<>]|<[^<>]*+>)*+>/
%ignore /\s+/
%ignore /(#|\/\/)[^\n]*/
%ignore /\/\*.*?\*\//s
"""

_KEYWORDS = {"strict", "graph", "digraph", "subgraph", "node", "edge", "dag", "pdag", "mag", "pag"}
_UNESCAPED = {"\\": "\\", '"': '"', "n": "\n", "r": "\r", "\n": ""}
_ESCAPED = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r"})
# An end of unknown kind, as discovery tools write it. It is no node named "o".
_CIRCLE = re.compile(r"(?<=\s)(?:o-[>o-]|[<-]-o(?=[ \t]+[\w\"{]))")
_COMMENTED_ARROW = re.compile(r"(#|//)[^\n]*?(->|<-|\[)")


class Name(NamedTuple):
    text: str
    token: Any
    has_port: bool = False

    @property
    def keyword(self) -> str | None:
        """The name in lower case, unless it is quoted."""
        return self.text.lower() if self.token.type == "WORD" else None


class Setting(NamedTuple):
    key: Name
    value: str


class Group(NamedTuple):
    name: str | None
    body: list["Statement | Setting"]


class Statement(NamedTuple):
    """Nodes or groups, with an arrow between each and the next."""

    ends: list[list[Name] | Group]
    arrows: list[Token]
    attributes: list[tuple[Name, str | None]]


def quote(name: str) -> str:
    """Write a name so that dagitty and DOT text read it back as it is."""
    plain = name.isascii() and name.isidentifier() and name.lower() not in _KEYWORDS
    return name if plain else f'"{name.translate(_ESCAPED)}"'


def parse_statements(text: str) -> list[Statement | Setting]:
    """Parse dagitty or DOT text."""
    return parse(_parser(), text, partial(_check_word, text))


def _check_word(text: str, token: Any) -> None:
    """Refuse a word that hides an edge, as `a→b` and `item#1 -> y` would."""
    if token.type != "WORD":
        return
    if _COMMENTED_ARROW.match(text, token.end_pos):
        hint = "Put the name in double quotes, or a space before the comment."
        raise syntax_error(text, token.end_pos, f"a comment starts inside {str(token)!r}", hint)
    if token == "o" and (
        circle := _CIRCLE.match(text, token.start_pos)
        or _CIRCLE.match(text, max(token.start_pos - 2, 0))
    ):
        line = text[text.rfind("\n", 0, circle.start()) + 1 : circle.start()]
        if circle[0] != "o->" or re.search(r'[\w"}]\s+$', line):
            raise not_a_dag(circle[0], token.line)
    if not token.isascii():
        for offset, char in enumerate(token):
            # Persian and Indic scripts spell with the two zero-width joiners.
            if unicodedata.category(char)[0] not in "LMN" and char not in "._\u200c\u200d":
                raise unexpected(text, token.start_pos + offset, char)


def _unquote(token: str) -> str:
    return re.sub(r"\\(.)", lambda m: _UNESCAPED.get(m[1], m[0]), token[1:-1], flags=re.DOTALL)


class _Records(Transformer):
    def start(self, body: list) -> list:
        return body

    names = start

    def text(self, tokens: list[Token]) -> Name:
        first = tokens[0]
        return Name(str(first) if first.type == "WORD" else "".join(map(_unquote, tokens)), first)

    def number(self, tokens: list[Token]) -> Name:
        return Name(str(tokens[0]), tokens[0])

    def html(self, tokens: list[Token]) -> Name:
        return Name(" ".join(re.sub(r"<[^<>]*>", " ", tokens[0][1:-1]).split()), tokens[0])

    def name(self, parts: list[Name]) -> Name:
        return parts[0]._replace(has_port=True) if parts[1:] else parts[0]

    def attribute(self, parts: list) -> tuple[Name, str | None]:
        return parts[0], parts[1].text if parts[1:] else None

    def attributes(self, pairs: list) -> dict:
        return {"pairs": pairs}

    def setting(self, parts: list[Name]) -> Setting:
        return Setting(parts[0], parts[1].text)

    def group(self, parts: list) -> Group:
        return Group(parts[1] and parts[1].text, parts[2:])

    def statement(self, parts: list) -> Statement:
        chain = [part for part in parts if not isinstance(part, dict)]
        pairs = [pair for part in parts[len(chain) :] for pair in part["pairs"]]
        return Statement(chain[::2], chain[1::2], pairs)


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", transformer=_Records())
