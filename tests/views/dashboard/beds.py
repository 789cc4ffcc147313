"""Messages that tell a chosen story, and a ward to tell it to."""

from datetime import timedelta

import numpy as np

from streamsnip.views.dashboard.ward import Ward
from streamsnip.ward.history.memory import KeptMessages
from tests.example_messages import START, event, summary

RATE = 25
_PULSE = np.sin(2 * np.pi * np.arange(4 * RATE) / RATE)


class RememberingWard(Ward):
    def __init__(self, clock):
        self.kept = KeptMessages(clock=clock)
        super().__init__(self.kept.history, "ICU North", clock)

    def add(self, message, sent_at=None):
        self.kept.add(message, sent_at)
        super().add(message, sent_at)


def at(minute):
    return START + timedelta(minutes=minute)


def look(name):
    """A is a pressure of 120/80, and B half of that."""
    share = 1 / (1 + ord(name[-1]) - ord("A"))
    return {"level": 100 * share, "range": 40 * share, "values": (share * (100 + 20 * _PULSE)).tolist()}


def told(source="bed-1", channel="ABP", runs=(("A", 0, 60),), **fields):
    """A summary in which each named pattern held from one minute to another. The first is the usual one."""
    (usual, start, _), (present, since, end) = runs[0], runs[-1]
    analysed = sum(last - first for _, first, last in runs)
    patterns = [
        look(name)
        | {
            "name": name,
            "start": at(next(first for each, first, _ in runs if each == name)),
            "spans": [{"start": at(first), "end": at(last)} for each, first, last in runs if each == name],
            "coverage": sum(last - first for each, first, last in runs if each == name) / analysed,
            "flat": False,
            "differs_in": [],
            "spread": 0.1,
        }
        for name in dict.fromkeys(name for name, _, _ in runs)
    ]
    verdict = {"pattern": present, "usual": usual, "state": "unchanged" if present == usual else "changed"}
    content = {
        "rate": RATE,
        "window": {"start": at(start), "end": at(end), "opened": START, "missing": 1 - analysed / (end - start)},
        "patterns": sorted(patterns, key=lambda pattern: -pattern["coverage"]),
        "latest": summary().latest.model_dump() | look(present) | verdict | {"flat": False, "since": at(since)},
    }
    return summary(source, channel, end, **content | fields)


def change(source="bed-1", channel="ABP", minute=45, **fields):
    before, after = (look(name) | {"pattern": name, "start": at(minute)} for name in "AB")
    found = {"aspects": ["level", "range"], "rate": RATE, "before": before, "after": after}
    return event(source, channel, minute, id=f"change {minute}", kind="change", change=found, **fields)


FALLEN = (("A", 0, 45), ("B", 45, 60))
