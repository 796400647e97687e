"""What a data file cannot say about itself."""

from dataclasses import dataclass

from causalviz.errors import CausalvizError


@dataclass(frozen=True)
class Reading:
    """The sheet of a workbook; and a text file's encoding, separator and decimal mark."""

    sheet: str | None = None
    encoding: str | None = None
    sep: str | None = None
    decimal: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "sep", "\t" if self.sep in ("tab", r"\t") else self.sep)
        if self.sep is not None and (
            len(self.sep) != 1 or self.sep in '"\r\n' or not self.sep.isascii()
        ):
            raise CausalvizError(f'sep is one plain character, or "tab"; got {self.sep!r}.')
        if self.decimal not in (None, ".", ","):
            raise CausalvizError(f'decimal is "." or ","; got {self.decimal!r}.')
