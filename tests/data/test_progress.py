import io
import sys
import time

import pytest

import causalviz as cv
from causalviz.data import progress
from causalviz.models import batches
from tests.curves.definitions import correlated


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Notebook(io.StringIO):
    __module__ = "ipykernel.iostream"


def slow(rows):
    time.sleep(0.03)
    return rows.a


@pytest.mark.parametrize(
    ("stream", "delay", "shown"),
    [
        (Terminal, 0.01, True),
        (Notebook, 0.01, True),
        (io.StringIO, 0.01, False),
        (Terminal, 60, False),
    ],
)
def test_only_long_work_that_is_watched_shows_a_bar(stream, delay, shown, monkeypatch):
    monkeypatch.setattr(sys, "stderr", stream())
    monkeypatch.setattr(progress, "DELAY", delay)
    monkeypatch.setattr(batches, "BATCH_ROWS", 20)
    cv.partial_dependence(slow, correlated(60), "flag")
    written = sys.stderr.getvalue()
    assert "causalviz" in written if shown else not written


def test_a_stage_with_no_bar_of_its_own_still_shows_progress(monkeypatch):
    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setattr(progress, "DELAY", 0.01)
    progress.with_progress(time.sleep)(0.3)
    assert "sleep has run for" in sys.stderr.getvalue()
