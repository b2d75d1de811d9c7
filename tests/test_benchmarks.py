"""The benchmarks' method of timing, on a made-up card and clock."""

from contextlib import nullcontext
from math import inf
from types import SimpleNamespace

import pytest

from benchmarks import running

RUN_SECONDS = 0.008


def measured(monkeypatch, compiles):
    """The card is three times slower for 0.2 s after each compile, which leaves it idle."""
    card = SimpleNamespace(now=0.0, runs=0, woke=-inf)

    def run():
        if compiles(card.runs):
            card.now = card.woke = card.now + 0.5
        card.now += RUN_SECONDS * (3 if card.now < card.woke + 0.2 else 1)
        card.runs += 1

    monkeypatch.setattr(running, "time", SimpleNamespace(perf_counter=lambda: card.now))
    library = SimpleNamespace(synchronize=lambda: None, settling=nullcontext)
    return running.seconds_per_run(library, run)


def test_a_late_compile_does_not_change_the_time(monkeypatch):
    for late in range(80):
        assert measured(monkeypatch, late.__eq__) == pytest.approx(RUN_SECONDS), late


def test_a_row_that_keeps_stalling_is_timed_as_it_is(monkeypatch):
    assert measured(monkeypatch, lambda runs: runs % 8 == 7) == pytest.approx(3 * RUN_SECONDS)
