"""Read dagitty.net's old format: ``name status @x,y`` lines, a blank line, then the edges.

Those are ``parent child child`` lines or, older still, a matrix in which rows cause columns.
"""

import re
from itertools import compress, dropwhile, takewhile
from operator import not_
from urllib.parse import unquote

from causalviz.errors import unknown_name
from causalviz.graph.draft import Draft, error_at, read_point

_DECLARATION = re.compile(r"(\S+)(?: ([\dEOAU]+))?(?: @(\S+))?")
_STATUS = {"E": "exposure", "O": "outcome", "A": "adjusted", "U": "latent"}


def is_old_dagitty(text: str) -> bool:
    """Tell this format from today's, in which its edges would read as a list of lone nodes."""
    lines = [words for _, words in _lines(text)]
    if any(re.search(r'->|<-|--|[{\[;"]|@-@', word) for words in lines for word in words):
        return False
    # Before the first blank line each name stands alone, or with its status and position.
    named = list(takewhile(bool, dropwhile(not_, lines)))
    declared = all(_DECLARATION.fullmatch(" ".join(words)) for words in named)
    every = [word for words in lines for word in words]
    placed = any(word.startswith("@") for word in every)
    links = sum(map(len, named)) < len(every) or not any(words[0].isdecimal() for words in named)
    # A list of lone nodes has no reason to name one twice.
    repeats = len(set(every)) < len(every) and any(words[1:] for words in lines)
    return placed or (declared and links and repeats and len({w[0] for w in named}) == len(named))


def read_old_dagitty(text: str) -> Draft:
    """Read the text. Two nodes that each list the other are joined by ``<->``."""
    draft = Draft()
    links: dict[tuple[str, str], int] = {}
    declaring, rows = True, []
    for line, words in _lines(text):
        if not words:
            declaring = declaring and not draft.nodes
        elif declaring:
            _declare(draft, words, line)
        else:
            rows.append((line, words))
    square = all(len(words) == len(rows) and {*words} <= {"0", "1"} for _, words in rows)
    if square and len(rows) == len(draft.nodes):
        for parent, (line, entries) in zip(draft.nodes, rows, strict=True):
            links |= {(parent, child): line for child in compress(draft.nodes, map(int, entries))}
    else:
        for line, words in rows:
            parent, *children = _declared(draft, words, line)
            links |= {(parent, child): line for child in children}
    for (a, b), line in links.items():
        draft.add_edge(a, "<->" if a != b and (b, a) in links else "->", b, line)
    return draft


def _lines(text: str) -> list[tuple[int, list[str]]]:
    numbered = enumerate(text.split("\n"), start=1)
    return [(n, line.split()) for n, line in numbered if not line.lstrip().startswith("#")]


def _declare(draft: Draft, words: list[str], line: int) -> None:
    match = _DECLARATION.fullmatch(" ".join(words))
    if not match or unquote(match[1]) in draft.nodes:
        raise error_at(
            line,
            f"cannot read {' '.join(words)[:60]!r}. Write edges with arrows, as in a -> b. Text "
            "with no arrows is read as dagitty's old format: one 'name status @x,y' line for each "
            "node (status 1, E, O, A or U), a blank line, then 'parent child child' lines.",
        )
    name = draft.add_node(unquote(match[1]), line)
    draft.describe(name, {_STATUS[letter]: True for letter in match[2] or "" if letter in _STATUS})
    if match[3]:
        draft.positions[name] = read_point(match[3], line)


def _declared(draft: Draft, words: list[str], line: int) -> list[str]:
    # A word with @ after a child bends that edge.
    names = [unquote(word) for word in words[:1] + [w for w in words[1:] if w[0] != "@"]]
    for name in names:
        if name not in draft.nodes:
            error = unknown_name(name, draft.nodes, "the nodes listed before the first blank line")
            raise error_at(line, str(error))
    return names
