import pytest
from pydantic import ValidationError

from streamsnip.stream.settings import StreamSettings


def test_a_channel_inherits_what_it_does_not_override():
    settings = StreamSettings(window="2h", k="Auto", channels={"HR": {"length": "20 min"}, "SpO2": None})
    channel = settings.for_channel("hr")
    assert (channel.window, channel.length, channel.k) == (7200, 1200, "auto")
    assert settings.for_channel("ABP").length == settings.for_channel("SPO2").length == 4
    assert StreamSettings(**settings.model_dump()).model_dump() == settings.model_dump()


def test_an_exact_name_wins_and_then_the_most_particular_pattern():
    names = ["*", "MDC_*", "mdc_ecg_*", "MDC_ECG_V?", " MDC_ECG_V1 ", "ECG[?]", "mdc_ecg_v*"]
    settings = StreamSettings(channels={name: {"k": k} for k, name in enumerate(names, 1)})
    channels = ["ABP", "MDC_PRESS", "MDC_ECG_II", "MDC_ECG_V2", "mdc_ecg_v1", "ECG[2]", "MDC_ECG_V12"]
    assert [settings.for_channel(channel).k for channel in channels] == [1, 2, 3, 4, 5, 6, 7]


@pytest.mark.parametrize(
    ("given", "rate", "window", "length", "every"),
    [
        ({}, 125, 3600, 4, 30),
        ({}, 5, 3600, 4, 30),
        ({}, 1, 3600, 20, 30),
        ({}, 1 / 60, 12 * 3600, 1200, 60),
        ({"channels": {"HR": {"k": 2}}}, 1 / 60, 12 * 3600, 1200, 60),
        ({"window": "1h", "channels": {"HR": {"every": "5m"}}}, 1 / 60, 3600, 900, 300),
        ({"window": "1h", "length": "4s", "every": "30s"}, 1 / 60, 3600, 900, 30),
        ({"length": "4s"}, 2, 3600, 4, 30),
        ({"length": "10m"}, 1 / 60, 3600, 600, 30),
    ],
)
def test_times_that_the_user_has_not_set_follow_the_rate(given, rate, window, length, every):
    settings = StreamSettings(**given).for_channel("HR").at_rate(rate)
    assert (settings.window, settings.length, settings.every) == (window, length, every)


@pytest.mark.parametrize("given", [[0, 255], "0, 255", "[0, 255]"])
def test_invalid_values_are_a_list_however_it_is_given(given):
    assert StreamSettings(invalid=given).invalid == (0, 255)


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"windw": "1h"}, "windw"),
        ({"length": 4}, "with a unit"),
        ({"every": "0s"}, "every"),
        ({"k": 0}, "whole number"),
        ({"k": True}, "whole number"),
        ({"window": "6s"}, "twice length"),
        ({"sub_length": "5s"}, "exceeds length"),
        ({"channels": {"HR": {"length": "1h"}}}, "channels.hr"),
        ({"channels": {"HR": {}, "hr": {}}}, "twice"),
        ({"channels": {"HR": {}, "HR ": {}}}, "twice"),
        ({"channels": {" ": {}}}, "blank"),
        ({"invalid": "none"}, "invalid"),
        ({"limits": {"memory": "lots"}}, "limits.memory"),
    ],
)
def test_impossible_settings_are_refused_by_name(settings, named):
    with pytest.raises(ValidationError, match=named):
        StreamSettings(**settings)
