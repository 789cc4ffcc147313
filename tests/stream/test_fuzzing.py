"""Seeded damage to chunks and to stored state: neither may stop the partition, nor touch another stream."""

import json
import os
import random
import re

import pytest

from streamsnip.errors import StreamsnipError
from tests.stream.harness import YEAR, Harness, chunk, chunks, encoded, signal

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "1"))
"""Raise it for a longer search."""
SETTINGS = {"window": "20s", "every": "10s", "changes": False}
VALUES = signal(50)
BYSTANDER = chunks(VALUES, source="bed-2")

ODD_VALUES = [
    *map(encoded, [b"null", b"true", b"[]", b"{}", b"[[]]", b'""', b'" "', b'"\\u0000"', b'"\\ud800"', b'"x"']),
    *b"0 -0.0 1 -1 2 0.5 7 1e-6 1e-320 1e5 1e99 1e308 1e999 NaN 4294967296 -9223372036854775808".split(),
    *b"9007199254740993 100000000000 30000000000000000 99999999999999999999999999".split(),
    *(
        b'"%s"' % time
        for time in b"0100-01-01T00:00:00Z 9899-12-31T23:59:60Z 9999-12-31T23:59:60Z 2896-10-10T00:31:00+23:59".split()
    ),
]
TOKEN = re.compile(rb'"[^"]*"(?!:)|-?[\d.]+(?:e[+-]?\d+)?|null|true|false|\[[^\[\]]*\]')


def damaged(data, chance):
    """Mostly another JSON value in the place of one, since damage to single bytes seldom gets past the parser."""
    tokens = list(TOKEN.finditer(data.partition(b"\n")[0]))
    if tokens and chance.random() < 0.75:
        token = chance.choice(tokens)
        return data[: token.start()] + chance.choice(ODD_VALUES) + data[token.end() :]
    start = chance.randrange(len(data) + 1)
    stop = chance.choice([start, start + 1, start + 8, len(data)])
    return data[:start] + chance.randbytes(chance.randrange(3)) + data[stop:]


def bystanders(harness):
    return [summary for summary in harness.summaries if summary.source == "bed-2"]


@pytest.fixture(scope="module")
def untouched():
    return Harness(**SETTINGS).feed(BYSTANDER).summaries


@pytest.mark.parametrize("seed", range(4 * ROUNDS))
def test_a_damaged_chunk_is_used_or_dead_lettered_and_never_a_fault(seed, untouched):
    chance, harness = random.Random(seed), Harness(**SETTINGS)
    for second, bystander in enumerate(BYSTANDER):
        for _ in range(20):
            values = chance.choice([[1.5], [None, 2, 3.25], VALUES[:25]])
            message = encoded(chunk(second, [float("nan") if v is None else v for v in values], unit="mV", session="a"))
            message = chance.choice([message] * 30 + [b'{"schema": "streamsnip.discharge/1", "source": "bed-1"}'])
            for _ in range(chance.randrange(1, 3)):
                message = damaged(message, chance)
            harness.accept(message.replace(b"bed-2", b"bed-3"), sent=chance.choice([0, 1000]))
        harness.feed([bystander])
        if second % 17 == 0:
            harness.restart()
    harness.finish()
    assert (harness.events("fault"), "fault" in harness.causes) == ([], False)
    assert {"malformed", "invalid"} <= set(harness.causes)
    assert bystanders(harness) == untouched
    for output in harness.outputs:
        if output not in harness.dead_letters:
            json.loads(output.value, parse_constant=pytest.fail)
    assert (harness.tick(0, 10**12, 10**13).changelog, harness.current, harness.capacity.memory) == ({}, {}, 0)


@pytest.fixture(scope="module")
def stored():
    """Every part of the state, and a window with a gap in it."""
    feed = chunks(VALUES, start=-10, session="b")
    old, returning = chunk(-20, VALUES[:25], session="a"), chunk(2 * YEAR, VALUES[:25], session="a")
    rough = [old, *feed[:12], *feed[22:36], feed[37], chunk(YEAR, VALUES[:25], session="b"), returning]
    changelog = Harness(**SETTINGS).feed(rough + BYSTANDER[:40]).changelog
    assert {"sessions", "cursor", "block", "held", "original"} <= {json.loads(key)[0] for key in changelog}
    return changelog, feed[36:]


@pytest.mark.parametrize("seed", range(4 * ROUNDS))
def test_damaged_state_costs_at_most_its_own_source(seed, stored, untouched):
    (changelog, rest), chance = stored, random.Random(seed)
    keys = [key for key in changelog if b"bed-1" in key]
    for _ in range(50):
        harness = Harness(**SETTINGS)
        harness.changelog = dict(changelog)
        key = chance.choice([*keys, *[b'["cursor","bed-1","ABP",0]'] * len(keys), *[b'["sessions","bed-1"]'] * 3])
        value = harness.changelog.pop(key)
        if chance.random() < 0.9:
            harness.changelog[key] = value[:1] + damaged(value[1:], chance)
        harness.restart().feed(rest + BYSTANDER[40:]).finish()
        assert bystanders(harness) == untouched[-1:]
        harness.tick(0, 10**12, 10**13)
        assert (harness.changelog, harness.current, harness.capacity.memory) == ({}, {}, 0)


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_a_damaged_key_is_at_worst_refused_in_words(seed, stored):
    chance, refusals = random.Random(seed), []
    for _ in range(100):
        harness = Harness(**SETTINGS)
        harness.changelog = dict(stored[0])
        key = chance.choice(list(harness.changelog))
        harness.changelog[damaged(key, chance)] = harness.changelog.pop(key)
        try:
            harness.restart().commit()
        except StreamsnipError as error:
            refusals.append(str(error))
    assert set(refusals) == {"the state topic holds a record that streamsnip did not write; give it its own"}
