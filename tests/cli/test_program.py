"""The command as a process: pipes, signals, and names that a CI runner might obey."""

import json
import os
import signal
import subprocess
import sys
from xml.etree import ElementTree

import pytest

import causalviz as cv
from causalviz.cli import main

COMMAND = [sys.executable, "-m", "causalviz"]
NAME = "x\n::error::a ##[error]b\r::stop-commands::c\x1b[2J"


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    ended = subprocess.run([*COMMAND, "gallery"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (141, b"")


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize("sent", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signal_leaves_nothing_behind(tmp_path, sent):
    (tmp_path / "g.txt").write_text("x -> y")
    (tmp_path / "slow.py").write_text("import time\nprint(flush=True)\ntime.sleep(60)")
    arguments = ["explain", "g.txt", "-", "--model", "slow:model", "--out", "out.html"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": tmp_path}
    pipes["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen([sys.executable, "-B", *COMMAND[1:], *arguments], **pipes) as process:
        process.stdout.readline()
        process.send_signal(getattr(signal, sent))
        assert process.stderr.read() == b"causalviz: interrupted\n" * (sent == "SIGINT")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["g.txt", "slow.py"]


@pytest.mark.parametrize("form", ["text", "json", "junit"])
@pytest.mark.parametrize("feature", [NAME, "absent"])
def test_no_name_starts_a_workflow_command(tmp_path, capsys, form, feature):
    cv.Graph(directed=[(NAME, "y")], bidirected=[(NAME, "y")]).save(tmp_path / "g.txt")
    main(
        ["check", str(tmp_path / "g.txt"), "--feature", feature, "--outcome", "y", "--format", form]
    )
    out, err = capsys.readouterr()
    assert "error" in out + err
    assert not [line for line in (out + err).splitlines() if line.strip().startswith("::")]
    assert "##[" not in out + err
    assert "\x1b" not in out + err
    if out and form == "json":
        assert json.loads(out)["claims"][0]["feature"] == NAME
    if out and form == "junit":
        assert "\n::error::a ##[error]b" in "".join(ElementTree.fromstring(out).itertext())
