"""One assumption behind a causal reading, and the path that witnesses its failure."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

Status = Literal["holds", "fails", "untestable", "assumed"]

#: The version of every JSON result. Raise it, and teach `load` the old one, when its keys change.
FORMAT_VERSION = 2


class Path(tuple[str, ...]):
    """The nodes along a path, in order. ``arrows`` holds "->", "<-" or "<->" for each step."""

    arrows: tuple[str, ...]

    def __new__(cls, nodes: Iterable[str], arrows: Iterable[str] = ()) -> Self:
        path = super().__new__(cls, nodes)
        path.arrows = tuple(arrows)
        return path

    def edges(self) -> list[tuple[str, str, str]]:
        """List each step as (node, arrow, next node)."""
        return list(zip(self, self.arrows, self[1:], strict=False))

    def __str__(self) -> str:
        return " ".join([*self[:1], *(f"{arrow} {node}" for _, arrow, node in self.edges())])


@dataclass(frozen=True)
class Condition:
    """An assumption that holds, fails, or cannot be checked.

    Attributes
    ----------
    name : str
        Such as "back-door" or "overlap".
    status : {"holds", "fails", "untestable", "assumed"}
    detail : str
        What was found, in the user's own names.
    path : tuple of str or None
        The open path, or the missing edge, behind a failure. ``str(path)`` draws its arrows.
    remedies : tuple of str
        What to do about a failure that the data caused.

    Examples
    --------
    >>> import causalviz as cv
    >>> print(cv.Condition.holds("overlap", "for 98% of rows"))
    holds    overlap  for 98% of rows
    """

    name: str
    status: Status
    detail: str = ""
    path: Path | None = None
    remedies: tuple[str, ...] = ()

    @classmethod
    def holds(cls, name: str, detail: str = "") -> Self:
        return cls(name, "holds", detail)

    @classmethod
    def fails(cls, name: str, detail: str, *remedies: str, path: Path | None = None) -> Self:
        return cls(name, "fails", detail, path, remedies)

    @classmethod
    def assumed(cls, name: str, detail: str = "") -> Self:
        return cls(name, "assumed", detail)

    @property
    def failed(self) -> bool:
        return self.status == "fails"

    def to_dict(self) -> dict[str, Any]:
        """Return the condition as plain JSON."""
        return {
            "name": self.name,
            "status": self.status,
            "detail": self.detail,
            "path": None if self.path is None else list(self.path),
            "arrows": None if self.path is None else list(self.path.arrows),
            "remedies": list(self.remedies) * self.failed,
        }

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> Self:
        """Read what `to_dict` wrote, in any format version."""
        path = None if record["path"] is None else Path(record["path"], record["arrows"])
        return cls(
            record["name"],
            record["status"],
            record["detail"],
            path,
            tuple(record.get("remedies", ())),
        )

    def __str__(self) -> str:
        return condition_lines([self])[0]


def condition_lines(conditions: Iterable[Condition]) -> list[str]:
    """Lay conditions out in columns: failures first, and all that is assumed on one last line."""
    conditions = list(conditions)
    checked = sorted((c for c in conditions if c.status != "assumed"), key=lambda c: not c.failed)
    heads = [f"{c.status:<8} {c.name}" for c in checked]
    width = max(map(len, heads), default=0)
    lines = [f"{h:<{width}}  {c.detail}".rstrip() for h, c in zip(heads, checked, strict=True)]
    if assumed := [c.detail or c.name for c in conditions if c.status == "assumed"]:
        lines.append(f"assumed  {'; '.join(assumed)}")
    return lines


def remedy_lines(fixes: Iterable[Sequence[str]]) -> list[str]:
    """Lay out the remedies for each failure: any one of them for each, and all failures."""
    return [
        f"{'Or' if choice else 'And' if place else 'To fix'}: {remedy}."
        for place, remedies in enumerate(filter(None, fixes))
        for choice, remedy in enumerate(remedies)
    ]
