"""All settings: defaults, then a YAML file, then STREAMSNIP_SECTION__KEY variables, then the command line.

Only the commands import this module. Each part of the program defines, and is handed, its own section.
"""

import os
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args, get_origin

from pydantic import BaseModel, ValidationError

from streamsnip.basics.settings import Settings
from streamsnip.basics.validation import Problem, problems_of
from streamsnip.config.file import Entry, read_entries
from streamsnip.daemon.jobs.settings import JobSettings
from streamsnip.daemon.monitoring.health import HttpSettings
from streamsnip.daemon.monitoring.logs import LogSettings
from streamsnip.daemon.settings import DaemonSettings
from streamsnip.errors import InputError
from streamsnip.stream.settings import StreamSettings
from streamsnip_connectors.feeds.settings import FeedSettings
from streamsnip_connectors.kafka.settings import KafkaSettings
from streamsnip_connectors.listener.settings import ListenSettings

PREFIX = "STREAMSNIP_"
SEPARATOR = "__"
MOST_PROBLEMS = 20

_PLAINER = {"missing": "must be set", "model_type": "is a section: put its settings below it, indented"}

Name = tuple[str, ...]


class Config(Settings):
    kafka: KafkaSettings = KafkaSettings()
    feed: FeedSettings = FeedSettings()
    listen: ListenSettings = ListenSettings()
    streams: StreamSettings = StreamSettings()
    daemon: DaemonSettings = DaemonSettings()
    jobs: JobSettings = JobSettings()
    http: HttpSettings = HttpSettings()
    logs: LogSettings = LogSettings()


def load_config(path: Path | str | None = None, overrides: Mapping[str, Any] | None = None) -> Config:
    """The settings in force. Raises `InputError` with the name and place of each one that is wrong."""
    layers = [read_entries(Path(path)) if path else [], _environment(), _flattened(overrides or {})]
    tree: dict[str, Any] = {}
    places: dict[Name, str] = {}
    problems = []
    for layer in layers:
        seen: dict[Name, str] = {}
        for entry in layer:
            try:
                name, is_section = _resolve(entry.name)
                if name in seen:
                    raise InputError(f"{'.'.join(name)} is set twice; the first is at {seen[name]}")
            except InputError as error:
                problems.append((str(error), entry.place))
                continue
            seen[name] = places[name] = entry.place
            if not is_section or entry.value is not None:
                _put(tree, name, entry.value)
    try:
        config = Config.model_validate(tree)
    except ValidationError as error:
        problems += [_describe(problem, places) for problem in problems_of(error)]
    if problems:
        raise InputError(_listed(problems))
    return config


def setting_names(model: type[BaseModel] = Config) -> Iterator[Name]:
    """Every setting and section, apart from those under a channel's name."""
    for key, field in model.model_fields.items():
        yield (key,)
        if get_origin(field.annotation) is not dict and (section := _model_in(field.annotation)):
            yield from ((key, *rest) for rest in setting_names(section))


def _environment() -> Iterator[Entry]:
    """Variables with no double underscore are somebody else's, unless they plainly mean a setting."""
    near_misses = {"_".join(name): name for name in setting_names() if len(name) > 1}
    for variable, value in sorted(os.environ.items()):
        if not variable.startswith(PREFIX):
            continue
        spelt = variable.removeprefix(PREFIX).lower()
        if SEPARATOR in spelt:
            yield Entry(tuple(spelt.split(SEPARATOR)), value or None, variable)
        elif spelt in near_misses:
            meant = PREFIX + SEPARATOR.join(near_misses[spelt]).upper()
            raise InputError(f"{variable} needs two underscores after each section: {meant}")


def _flattened(settings: Mapping[str, Any], above: Name = ()) -> Iterator[Entry]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, (*above, key))
        else:
            yield Entry((*above, key), value, "the command line")


def _model_in(annotation: Any) -> type[BaseModel] | None:
    options = (annotation, *get_args(annotation))
    return next((option for option in options if isinstance(option, type) and issubclass(option, BaseModel)), None)


def _resolve(spelt: Name) -> tuple[Name, bool]:
    """The setting's own spelling, whatever the letter case or hyphens, and whether it is a section."""
    name: list[str] = []
    annotation: Any = Config
    for word in spelt:
        if get_origin(annotation) is dict:
            name.append(word.casefold())
            annotation = get_args(annotation)[1]
            continue
        if (section := _model_in(annotation)) is None:
            raise InputError(f"{'.'.join(name)} takes one value, not more settings; check the indentation")
        key = word.strip().lower().replace("-", "_").replace(" ", "_")
        if key not in section.model_fields:
            raise InputError(_unknown(tuple(name), key, section))
        name.append(key)
        annotation = section.model_fields[key].annotation
    return tuple(name), _model_in(annotation) is not None


def _unknown(above: Name, key: str, section: type[BaseModel]) -> str:
    if "sasl" in above or "tls" in above or "password" in key:
        # A slip of the colon turns a password into a key, so here only a near miss of a real key is quoted.
        close = get_close_matches(key, section.model_fields, n=1, cutoff=0.8)
        if not (key.endswith("password") or (close and len(key) <= len(close[0]) + 1)):
            return f"{'.'.join(above) or 'the file'} has an unknown key; it takes {', '.join(section.model_fields)}"
    problem = f"{ascii('.'.join((*above, key)))[1:-1]:.100} is not a setting"
    elsewhere = [".".join(name) for name in setting_names() if key in (name[-1], ".".join(name))]
    if elsewhere:
        return f"{problem}; indent it to make {' or '.join(elsewhere)}"
    if close := get_close_matches(key, section.model_fields, n=1):
        return f"{problem}; did you mean {close[0]}?"
    return f"{problem}; choose from {', '.join(section.model_fields)}"


def _put(tree: dict[str, Any], name: Name, value: Any) -> None:
    """No value means the default."""
    for key in name[:-1]:
        if not isinstance(tree.get(key), dict):
            # `tls: true` in the file still holds when a variable adds a file to it.
            tree[key] = {"enabled": tree[key]} if key == "tls" and key in tree else {}
        tree = tree[key]
    if value is None:
        tree.pop(name[-1], None)
    else:
        tree[name[-1]] = value


def _describe(problem: Problem, places: Mapping[Name, str]) -> tuple[str, str]:
    name, message = problem.path, _PLAINER.get(problem.kind, problem.message.replace("Input should", "should"))
    place = next((places[name[:end]] for end in range(len(name), 0, -1) if name[:end] in places), "")
    return f"{'.'.join(name)}: {message}", place


def _listed(problems: list[tuple[str, str]]) -> str:
    """What is below a misspelt section repeats its problem, and is told once."""
    first_places = dict(reversed(problems))
    lines = [
        f"{problem} ({first_places[problem]})" if first_places[problem] else problem
        for problem in dict.fromkeys(problem for problem, _ in problems)
    ]
    return lines[0] if len(lines) == 1 else "\n  ".join([f"{len(lines)} settings are wrong:", *lines[:MOST_PROBLEMS]])
