import click
import pytest

from streamsnip.views.terminal.demo_board import Board
from streamsnip.views.terminal.messages import render_event, render_stale, render_summary
from streamsnip.views.terminal.printer import Printer
from streamsnip.ward.stream_state import StreamState
from tests.example_messages import START, event, patterned, summary


def state_of(*messages):
    state = StreamState(messages[0].source, messages[0].channel)
    for sent_at, message in enumerate(messages):
        state = state.after(message, sent_at)
    return state


def shown(*messages, now=0):
    return click.unstyle(render_summary(state_of(*messages), now))


def with_latest(**fields):
    return patterned(latest=patterned().latest.model_copy(update=fields))


def test_a_summary_leads_with_patterns_and_accounts_for_the_whole_window():
    assert shown(patterned(session="a91f")).splitlines() == [
        "2896-10-10 00:01:00Z  bed-1 ABP (session a91f)  1 min window",
        "  A  ▁█ ▃                    70%  level 88 mmHg  range 40",
        "  C  ▁▁▁▁                    20%  level 88 mmHg  range 0   a flat line",
        "  ?  other: fits no pattern   5%",
        "  ·  skipped: beside a gap    3%",
        "  ·  missing                  2%",
        "  when    " + "A" * 42 + "???···" + "C" * 12,
        "  latest  ▁▁▁▁  CHANGED: C for 12 s",
        "  snippets",
        "  1  ▁█ ▃  75%  level 88 mmHg  range 40  the example of A",
        "  2  ▁▁▁▁  25%  level 88 mmHg  range 0   a flat line",
    ]


def test_the_verdict_is_the_daemons_however_rare_the_newest_stretch_is():
    assert "unchanged: C for 12 s" in shown(with_latest(state="unchanged"))
    assert "CHANGED: other for 12 s" in shown(with_latest(pattern=None))
    assert "latest  not analysed" in shown(patterned(latest=None))


def test_a_name_past_z_has_a_mark_of_its_own_in_the_bar():
    first, second = patterned().patterns
    text = shown(patterned(patterns=[first, second.model_copy(update={"name": "AB"})]))
    assert "AB (a)" in text
    assert "···" + "a" * 12 in text


def test_an_older_daemons_summary_shows_its_snippets_and_no_verdict():
    assert shown(summary()).splitlines() == [
        "2896-10-10 00:01:00Z  bed-1 ABP  1 min window, 2% missing",
        "  snippets only: this summary has no patterns",
        "  1  ▁█ ▃  75%  level 88 mmHg  range 40",
        "  2  ▁▁▁▁  25%  level 88 mmHg  range 0   a flat line",
        "  when    " + "1" * 45 + "2" * 15,
    ]


@pytest.mark.parametrize(
    ("events", "mark"),
    [
        ([], "STALE: sent 5 min ago"),
        ([event()], "STALE: no signal for 5 min"),
        ([event(kind="window_closed", reason="gap")], "STALE: its window ended 5 min ago"),
        ([event(kind="split")], "STALE: not to be trusted"),
    ],
)
def test_a_stale_summary_says_why_without_colour(events, mark):
    assert mark in shown(patterned(), *events, now=300)
    assert mark in click.unstyle(render_stale(state_of(patterned(), *events), 300))


def test_summaries_with_parts_missing():
    assert "nothing could be analysed" in shown(summary(snippets=[], regimes=[], latest=None))
    assert "·" * 60 in shown(summary(regimes=[], latest=None))
    assert "75%" in shown(summary(snippets=[summary().snippets[0].model_copy(update={"values": []})]))
    assert "70%" in shown(patterned(snippets=[], regimes=[]))


def test_a_change_names_its_patterns():
    before, after = ({"start": START, "level": 1, "range": 1, "values": [1], "pattern": name} for name in "AC")
    change = {"aspects": ["level"], "rate": 1, "before": before, "after": after}
    text = render_event(event(kind="change", detail="the level changed", change=change))
    assert text.endswith("the level changed, from pattern A to C\n")


def test_names_cannot_drive_the_terminal_or_forge_lines():
    name = "x\x1b]0;title\x07\x1b[2J\x9b31m\r\n\u202e\u2028y"
    patterns = [
        each.model_copy(update={"name": new}) for each, new in zip(patterned().patterns, (name, "\n"), strict=True)
    ]
    latest = patterned().latest.model_copy(update={"pattern": name})
    forged = state_of(patterned(name, name, session=name, unit=name, patterns=patterns, latest=latest))
    texts = {
        render_summary(forged, 0): 11,
        render_stale(forged, 60): 1,
        render_event(event(name, name, session=name, detail=name)): 1,
    }
    for text, line_count in texts.items():
        assert r"\x1b[2J" in text
        assert click.unstyle(text).replace("\n", "").isprintable()
        assert text.count("\n") == line_count


def test_the_board_shows_the_verdict_until_the_stream_falls_silent(capsys):
    board, rows = Board(START), []
    for message in (patterned(), event(), event(id="back", kind="resumed")):
        board.add(message)
        board.show()
        rows += [line for line in capsys.readouterr().out.splitlines() if line.startswith("bed-1 ABP")]
    assert rows[0].startswith("bed-1 ABP  A ▁█ ▃  70%")
    assert rows[0].endswith("C ▁▁▁▁  20%     75% 25%   CHANGED, 2% missing, 3% skipped, 5% other")
    assert [("CHANGED" in row, "SILENT" in row) for row in rows] == [(True, False), (False, True), (True, False)]


def first_pattern(**fields):
    return {"patterns": [patterned().patterns[0].model_dump() | fields]}


@pytest.mark.parametrize(
    "fields",
    [
        {"rate": 0, "skipped": 7, "other": -1},
        {"window": {"start": START, "end": START, "missing": 1}},
        {"window": {"start": summary(minute=5).window.end, "end": START, "missing": 0}},
        first_pattern(values=[], spans=[], coverage=0, name=""),
        first_pattern(values=[None] * 9, snippet=99),
        first_pattern(values=[1e308, -1e308] * 9, coverage=1e308),
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_message_that_contradicts_itself_does_not_stop_tail(fields, capsys):
    printer = Printer((), (), as_json=False)
    for message in (patterned(**fields), patterned("bed-2")):
        printer.show(message, state_of(message))
    first, second = capsys.readouterr().out.split("\n\n")[:2]
    assert "bed-1 ABP" in first
    assert "CHANGED: C" in second
