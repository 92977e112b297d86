"""Quick procs travel in batches. None of this may show in what a run does."""

import collections
import time
from pathlib import Path

import pytest

from support.graphs import proc, start, watch
from wireloom.events import Log, Status

COUNT, ODD = 600, 400


def many(body, **keys):
    code = f"""
        import os, time
        def f(n: int) -> int:
            print(n, file=open("ran", "a"))
            if n == {ODD}:
                {body}
            return n
    """
    node = proc(code, values={"n": list(range(COUNT))}, each=["n"], **keys)
    return {"nodes": {"a": node}, "outputs": {"all": "a.result"}}


def ran():
    return collections.Counter(map(int, Path("ran").read_text().split()))


@pytest.mark.parametrize(
    ("body", "keys"), [("os._exit(3)", {}), ("1 / 0", {}), ("time.sleep(600)", {"timeout": 5})]
)
def test_one_bad_call_costs_no_other_and_repeats_none(body, keys):
    outputs = watch(many(body, on_error="skip", **keys)).outputs
    assert outputs["all"] == [None if n == ODD else n for n in range(COUNT)]
    assert ran() == collections.Counter(range(COUNT))


def test_a_slow_call_holds_up_no_other():
    wait = f"while len(open('ran').readlines()) < {COUNT}: time.sleep(0.01)"
    assert watch(many(wait, timeout=100)).outputs["all"] == list(range(COUNT))


def test_each_call_keeps_its_own_log():
    states = watch(many("print('odd', end='')")).states
    assert {at: one.log for at, one in states.items() if one.log} == {f"a[{ODD}]": "odd"}


def test_stop_starts_nothing_more_and_the_next_run_works():
    running = start(
        many("print('up'); time.sleep(600)"), lambda e: type(e) is Log and running.stop()
    )
    assert running.future.result(60).status is Status.STOPPED
    time.sleep(0.3)
    assert max(ran().values()) == 1
    Path("ran").unlink()
    assert watch(many("pass")).outputs["all"] == list(range(COUNT))
    assert ran() == collections.Counter(range(COUNT))
