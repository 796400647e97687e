"""The error that bad input raises, and the wording that messages share."""

from collections.abc import Iterable
from difflib import get_close_matches


class CausalvizError(ValueError):
    """Base of every error about a user's input.

    Examples
    --------
    >>> import causalviz as cv
    >>> issubclass(cv.CausalvizError, ValueError)
    True
    """


class NoCurve(CausalvizError):
    """A feature has no curve, which need not stop the others'."""


class _UnknownKey(CausalvizError, KeyError):
    """A KeyError too, so that `in` and `get` work."""

    __str__ = CausalvizError.__str__


def list_names(names: Iterable[object], *, most: int = 8) -> str:
    """Write names as prose: "a, b and c", cut short after `most`."""
    words = [str(name) for name in names]
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most} more"]
    if len(words) < 2:
        return words[0] if words else "nothing"
    return f"{', '.join(words[:-1])} and {words[-1]}"


def unknown_name(name: object, known: Iterable[object], where: str) -> CausalvizError:
    """Build the error for a name that is not in `where`, with the likeliest one meant."""
    known = list(known)
    folded = {str(choice).casefold(): choice for choice in known}
    if close := get_close_matches(str(name).casefold(), folded, n=1):
        return CausalvizError(f"{name!r} is not in {where}; did you mean {folded[close[0]]!r}?")
    return CausalvizError(f"{name!r} is not in {where}: there is {list_names(map(repr, known))}.")


def unknown_key(key: object, known: Iterable[object], where: str) -> CausalvizError:
    """Build the same error for a look-up in a mapping."""
    return _UnknownKey(str(unknown_name(key, known, where)))
