"""Turns a d-separation into a condition, saying in words why a path is open."""

from collections.abc import Container

from causalviz.errors import list_names
from causalviz.identify.question import Question
from causalviz.identify.separation import Node, Separation
from causalviz.results.condition import Condition, Path


def judge(question: Question, name: str, separation: Separation, if_it_holds: str) -> Condition:
    """Check one d-separation, keeping the open path if it fails."""
    path = separation.open_path()
    if path is None:
        return Condition.holds(name, if_it_holds)
    reasons = _reasons(question, path, separation.given)
    return Condition.fails(name, "; ".join([f"{in_words(path)} is open", *reasons]), path=path)


def in_words(path: Path, *, most: int = 12) -> str:
    """Write a path, leaving out the middle of a very long one."""
    if len(path) <= most:
        return str(path)
    end = most // 2
    return f"{Path(path[:end], path.arrows)} ... {Path(path[-end:], path.arrows[1 - end :])}"


def colliders(path: Path) -> list[str]:
    """List the nodes at which two arrowheads of the path meet."""
    return [
        node
        for before, node, after in zip(path.arrows, path[1:], path.arrows[1:], strict=False)
        if before.endswith(">") and after.startswith("<")
    ]


def _reasons(question: Question, path: Path, given: Container[Node]) -> list[str]:
    opened = colliders(path)
    passed = set(path[1:-1]).difference(opened)
    reasons = []
    if opened:
        below = question.network.descendants(opened)
        openers = [name for name in question.in_order(below) if name in given]
        reasons.append(f"conditioning on {list_names(openers)} opens it")
    if latent := question.in_order(passed - question.measured):
        opaque = question.in_order(set(latent).intersection(question.opaque))
        reasons.append(
            f"{list_names(opaque)} cannot be adjusted for"
            if opaque
            else f"{_are(latent)} unmeasured"
        )
    elif free := question.in_order(passed - question.affected):
        reasons.append(f"{_are(free)} not adjusted for")
    elif "<->" in path.arrows:
        reasons.append("<-> is an unmeasured common cause")
    elif path[0] != question.feature and (
        caused := question.in_order(passed & question.downstream)
    ):
        reasons.append(f"{_are(caused)} caused by {question.feature} too")
    return reasons


def _are(names: tuple[str, ...]) -> str:
    return f"{list_names(names)} {'is' if len(names) == 1 else 'are'}"
