"""Print text that holds the user's names, so that neither a terminal nor a CI runner obeys it."""

import re
import sys

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]")
# GitHub Actions takes a line that starts with :: as a command, and ##[ anywhere, as Azure does.
_COMMANDS = re.compile(r"(?m)^([^\S\n]*):(?=:)|(#)(?=#(?:vso)?\[)")
_ESCAPES = {"text": "{char}\\", "json": "\\u{code:04x}", "junit": "&#{code};"}


def say(text: object, form: str = "text", *, error: bool = False) -> None:
    """Print a message. JSON and XML keep their meaning, and the GitHub form escapes itself."""

    def escape(found: re.Match[str]) -> str:
        char = found[2] or ":"
        return (found[1] or "") + _ESCAPES.get(form, _ESCAPES["text"]).format(
            char=char, code=ord(char)
        )

    text = (
        _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text))
        if form != "json"
        else str(text)
    )
    print(
        text if form == "github" else _COMMANDS.sub(escape, text),
        file=sys.stderr if error else sys.stdout,
        flush=True,
    )
