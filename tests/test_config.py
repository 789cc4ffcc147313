import os
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from streamsnip.cli.commands.run import group_options
from streamsnip.cli.main import main
from streamsnip.config import Config, load_config, setting_names
from streamsnip.errors import InputError

ROOT = Path(__file__).parents[1]
CLEAN = "kafka:\n  group: ward-7\nstreams:\n  window: 2h\n  k: 4\n  channels:\n    ABP:\n      length: 8s\n"


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    for name in [name for name in os.environ if name.startswith("STREAMSNIP_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def load(tmp_path):
    def load(content, overrides=None):
        path = tmp_path / "config.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_config(path, overrides)

    return load


@pytest.fixture
def refusal(load):
    def refusal(content):
        with pytest.raises(InputError) as caught:
            load(content)
        return str(caught.value)

    return refusal


def test_the_shipped_file_holds_the_defaults():
    assert load_config(ROOT / "config.yaml").model_dump() == Config().model_dump()
    assert not {"window", "length", "every"} & load_config(ROOT / "config.yaml").streams.model_fields_set


def test_the_shipped_files_comments_are_settings_that_work(load, monkeypatch):
    monkeypatch.setenv("STREAMSNIP_KAFKA__SASL__PASSWORD", "secret")
    config = load(re.sub(r"(?m)^( *)# (?= *\w+:)", r"\1", (ROOT / "config.yaml").read_text()))

    assert config.streams.for_channel("hr").window == 86400
    assert (config.kafka.sasl.username, config.daemon.workers) == ("streamsnip", 4)


def test_the_manual_names_every_setting():
    manual = (ROOT / "docs/configuration.md").read_text()
    sections = {name[:-1] for name in setting_names()}
    parts = dict(re.findall(r"(?ms)^## `(\w+)`$(.*?)(?=^## )", manual))

    def is_named(name):
        return f"`{'.'.join(name)}`" in manual or f"`{'.'.join(name[1:])}`" in parts.get(name[0], "")

    assert [name for name in setting_names() if name not in sections and not is_named(name)] == []


def test_a_channel_inherits_what_it_leaves_out(load):
    abp = load(CLEAN).streams.for_channel("abp")

    assert (abp.window, abp.k, abp.length) == (7200, 4, 8)


def test_variables_override_the_file_and_the_command_line_overrides_both(load, monkeypatch):
    monkeypatch.setenv("STREAMSNIP_KAFKA__BOOTSTRAP", "variable:1")
    monkeypatch.setenv("STREAMSNIP_STREAMS__K", "auto")
    monkeypatch.setenv("STREAMSNIP_STREAMS__CHANNELS__ABP__EVERY", "1m")
    monkeypatch.setenv("STREAMSNIP_KAFKA__GROUP", "")

    config = load(CLEAN, {"kafka": {"bootstrap": "option:2"}})

    abp = config.streams.for_channel("ABP")
    assert (config.kafka.bootstrap, abp.k, abp.every, abp.length) == ("option:2", "auto", 60, 8)
    assert config.kafka.group == "streamsnip"


def test_a_variable_adds_to_a_switch(load, monkeypatch):
    monkeypatch.setenv("STREAMSNIP_KAFKA__TLS__CA_FILE", "ca.pem")

    assert not load("kafka:\n  tls: false\n").kafka.uses_tls


def test_unrelated_variables_are_left_alone(monkeypatch):
    for name in ("DATA", "CONFIG", "PORT", "KAFKA", "KAFKA_PORT", "SERVICE_HOST"):
        monkeypatch.setenv(f"STREAMSNIP_{name}", "tcp://x")

    assert load_config() == Config()


@pytest.mark.parametrize(
    ("variable", "problem"),
    [
        (
            "STREAMSNIP_STREAMS__WINDW",
            "streams.windw is not a setting; did you mean window? (STREAMSNIP_STREAMS__WINDW)",
        ),
        ("STREAMSNIP_KAFKA_BOOTSTRAP", "needs two underscores after each section: STREAMSNIP_KAFKA__BOOTSTRAP"),
        ("STREAMSNIP_HTTP__PORT", "http.port: should be a valid integer"),
    ],
)
def test_a_wrong_variable_is_named(monkeypatch, variable, problem):
    monkeypatch.setenv(variable, "1h")

    with pytest.raises(InputError, match=re.escape(problem)):
        load_config()


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + CLEAN.encode(),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "  \n\n"),
        CLEAN.replace("\n", "\t\n"),
        CLEAN.replace(": ", ":\t"),
        CLEAN.replace("  ", "    "),
        f"---\n# Ward 7\n{CLEAN}jobs:\nlogs:\n  level:\n---\n",
        CLEAN.replace("kafka", "Kafka").replace("window: 2h", "WINDOW: 2 Hours").replace("ABP", "abp"),
        CLEAN.replace("4", '"4"').replace("2h", "'120 min'"),
        '{"kafka": {"group": "ward-7"}, "streams": {"window": "2h", "k": 4, "channels": {"ABP": {"length": "8s"}}}}',
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(load, saved):
    assert load(saved).model_dump() == load(CLEAN).model_dump()


def test_yaml_guesses_no_types(load):
    config = load("kafka:\n  sasl: {username: 1_000, password: 0123}\nstreams:\n  channels:\n    NO: {k: 010}\n")

    assert (config.kafka.sasl.username, config.kafka.sasl.password.get_secret_value()) == ("1_000", "0123")
    assert config.streams.for_channel("NO").k == 10


def test_channels_can_share_settings_through_an_anchor(load):
    config = load("streams:\n  channels:\n    II: &ecg {k: 5, length: 2s}\n    V: {<<: *ecg, k: 2}\n    I: *ecg\n")

    assert [(each.k, each.length) for each in config.streams.channels.values()] == [(5, 2), (2, 2), (5, 2)]


@pytest.mark.parametrize(
    ("content", "problem", "line"),
    [
        ("streams:\n  lenght: 4s\n", "streams.lenght is not a setting; did you mean length?", 2),
        ("strems:\n  k: 2\n  every: 3s\n", "strems is not a setting; did you mean streams?", 1),
        ("streams:\nwindow: 1h\n", "window is not a setting; indent it to make streams.window", 2),
        ("streams:\n  channels:\n    ABP:\n      kk: 1\n", "streams.channels.abp.kk is not a setting", 4),
        ("streams:\n  window: 3600\n", "streams.window: '3600' is not a duration", 2),
        ("streams:\n  length: 1,5s\n", "streams.length: '1,5s' is not a duration", 2),
        ("streams:\n  k: 0\n", "streams.k: must be a whole number from 1", 2),
        ("streams:\n  window: 5s\n", "streams: window (5 s) must be at least twice length (4 s)", 1),
        ("streams:\n  k: 2\n  K: 3\n", "streams.k is set twice", 3),
        ("streams:\n  k: 2\n    every: 3s\n", "this is not valid YAML", 3),
        ("streams:\n  k:\n    every: 3s\n", "streams.k takes one value", 3),
        ("streams:\n\tk: 2\n", "does not allow a tab", 2),
        ("streams:\n  k:2\n", "streams: is a section", 1),
        ("streams:\n  channels:\n    - ABP: {k: 2}\n", "with no dash", 3),
        ("kafka:\n  group: “ward”\n", "straight quotes", 2),
        ('jobs:\n  root: "C:\\Users\\x"\n', "backslashes", 2),
        ("kafka:\n  sasl:\n    username: a\n", "kafka.sasl: password must be set", 2),
        ("daemon:\n  session_timeout: 1h\n", "session_timeout must be between", 1),
        ("daemon:\n  workers: 0\n", "daemon.workers: should be greater than or equal to 1", 2),
        ("http: {port: 1}\n---\nhttp: {port: 2}\n", "a second document", 3),
        ("```yaml\nstreams:\n```\n", "remove the backticks", 1),
        ("streams:\n  k: 2\n  every:\u00a03s\n  window: 1h\n", "line 3 has a no-break space", 3),
        ("just words\n", "write settings as `key: value`", 1),
    ],
)
def test_a_mistake_is_refused_by_name_and_line(refusal, content, problem, line):
    message = refusal(content)

    assert problem in message
    assert f"config.yaml, line {line}" in message
    assert "\n" not in message


def test_all_mistakes_are_told_at_once(refusal):
    assert refusal("streams:\n  kk: 1\n  every: 3\nhttp:\n  port: 70000\n").startswith("3 settings are wrong:")


@pytest.mark.parametrize(
    "line",
    [
        "password: *hunter2",
        "password: !hunter2",
        "password: &hunter2 [",
        "password: @hunter2",
        'password: "hunter2',
        "password: hunter2: x",
        "password: {hunter2}",
        "password: [hunter2]",
        "password:hunter2:",
        "password hunter2",
        "pasword: hunter2",
        "hunter2:",
        "password: hunter2\n    password: hunter2",
        "password: hunter2\n    mechanism: hunter2",
    ],
)
def test_no_refusal_shows_the_password(refusal, line):
    assert "hunter2" not in refusal(f"kafka:\n  sasl:\n    username: a\n    {line}\n")


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ("kafka:\n  group: Süd\n".encode("cp1252"), "save it as UTF-8"),
        ("#" * (2 << 20), "too large"),
        ("a: " + "[" * 5000, "nested too deeply"),
        ("- " * 400_000, "nested too deeply"),
        ("a: &a {a: *a}", "nested too deeply"),
        ("a: &a {<<: *a}", "not a setting"),
        (
            "a0: &a0 {x: 1}\n"
            + "".join(
                f"a{n + 1}: &a{n + 1} {{{', '.join(f'{key}: *a{n}' for key in 'abcdefghij')}}}\n" for n in range(8)
            ),
            "more than",
        ),
    ],
    ids=["encoding", "size", "nesting", "dashes", "cycle", "self-merge", "expansion"],
)
def test_a_file_that_is_no_settings_file_is_refused(refusal, content, problem):
    assert problem in refusal(content)


def test_check_prints_the_settings_without_secrets_in_a_form_that_loads(load, monkeypatch, tmp_path):
    monkeypatch.setenv("STREAMSNIP_KAFKA__SASL__USERNAME", "a")
    monkeypatch.setenv("STREAMSNIP_KAFKA__SASL__PASSWORD", "hunter2")
    config = load(CLEAN + "  limits:\n    memory: 1GiB\n")

    printed = CliRunner().invoke(main, ["run", "--config", str(tmp_path / "config.yaml"), "--check"]).stdout

    assert "hunter2" not in printed
    assert load(printed).model_dump() == config.model_dump()


def test_a_new_group_looks_back_by_the_longest_window(load):
    assert group_options(load("streams:\n  channels:\n    HR: {window: 12h}\n")).start == 12 * 3600
    assert group_options(load("daemon:\n  start: End\n")).start == "end"
