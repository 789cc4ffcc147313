import click

from streamsnip.views.terminal.messages import render_event, render_stale, render_summary
from streamsnip.ward.stream_state import StreamState
from tests.example_messages import event, summary


def state_of(message):
    return StreamState(message.source, message.channel).after(message, 0)


def render_message(message, stale_for=0):
    return render_summary(state_of(message), stale_for)


def test_a_summary():
    assert click.unstyle(render_message(summary(session="a91f"))).splitlines() == [
        "2896-10-10 00:01:00Z  bed-1 ABP (session a91f)  1 min window, 2% missing",
        "  1  ▁█ ▃  75%  level 88 mmHg  range 40",
        "  2  ▁▁▁▁  25%  level 88 mmHg  range 0   flat",
        "  regimes  " + "1" * 45 + "2" * 15,
        "  latest   FLAT LINE, nearest to 2; typicality: shape 1%, level 50%, range 25%",
    ]


def test_a_stale_summary_says_so_without_colour():
    assert "STALE: sent 5 min ago" in click.unstyle(render_message(summary(), stale_for=300))


def test_summaries_with_parts_missing():
    assert "no snippets" in render_message(summary(snippets=[], regimes=[], latest=None))
    assert "·" * 60 + "\n  latest   not scored" in render_message(summary(regimes=[], latest=None))
    empty = summary().snippets[0].model_copy(update={"values": []})
    assert "75%" in render_message(summary(snippets=[empty]))


def test_names_cannot_drive_the_terminal_or_forge_lines():
    name = "x\x1b]0;title\x07\x1b[2J\x9b31m\r\n\u202e\u2028y"
    forged = summary(name, name, session=name, unit=name)
    texts = {
        render_message(forged): 5,
        render_stale(state_of(forged), 60): 1,
        render_event(event(name, name, session=name, detail=name)): 1,
    }
    for text, line_count in texts.items():
        assert r"\x1b[2J" in text
        assert click.unstyle(text).replace("\n", "").isprintable()
        assert text.count("\n") == line_count
