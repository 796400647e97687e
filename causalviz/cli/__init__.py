"""The ``causalviz`` command.

Each subcommand is a module with ``add_parser(subparsers)``. It imports what is slow to load only
inside its ``run``, so that a graph-only check starts quickly.
"""

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from causalviz import __version__
from causalviz.cli.output import say
from causalviz.errors import CausalvizError

COMMANDS = ("check", "draw", "ask", "explain", "demo", "gallery")
BAD_INPUT = 2
#: As a shell reports a process that a signal ended: this, plus the signal's number.
_BY_SIGNAL = 128


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit code."""
    parser = argparse.ArgumentParser(
        prog="causalviz", description="Effect plots that say whether they are causal."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        import_module(f"{__name__}.{name}").add_parser(subparsers)
    arguments = parser.parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal cannot show must not turn a verdict into a crash.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return arguments.run(arguments)
    except BrokenPipeError:
        # Python would fail again as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BY_SIGNAL + 13
    except KeyboardInterrupt:
        say("causalviz: interrupted", error=True)
        return _BY_SIGNAL + signal.SIGINT
    except (CausalvizError, OSError) as error:
        say(f"causalviz: error: {describe(error)}", error=True)
        return BAD_INPUT


def program() -> int:
    """Run as a process of its own, which tidies up when it is told to stop."""
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(_BY_SIGNAL + number))
    return main()


def describe(error: Exception) -> str:
    """Word an error for the terminal, with no errno."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return str(error)
