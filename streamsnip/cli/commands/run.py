"""`streamsnip run`: the daemon on Kafka."""

from typing import TYPE_CHECKING

import click

from streamsnip.cli.options.service import config_options, stop_on_signals

if TYPE_CHECKING:
    from streamsnip.config import Config
    from streamsnip_connectors.kafka.group.ownership import GroupOptions


@click.command("run")
@config_options
@click.option("--check", is_flag=True, help="Only check the settings, and print those in force without their secrets.")
def command(config: Config, check: bool) -> None:
    """Summarise the streams of a Kafka topic.

    Runs until SIGTERM or Ctrl-C. More instances with the same settings share the streams.
    """
    if check:
        import yaml

        from streamsnip.daemon.memory import fitted

        settings = config.model_dump(mode="json")
        settings["streams"]["limits"] = fitted(config.streams.limits).model_dump(mode="json")
        click.echo(yaml.safe_dump(settings, sort_keys=False), nl=False)
    else:
        _run(config)


def _run(config: Config) -> None:
    with stop_on_signals() as stop:
        import logging
        from contextlib import ExitStack, closing
        from functools import partial

        from streamsnip.cli.commands.mine.service import serving_jobs
        from streamsnip.daemon.ending import ending_for_sure
        from streamsnip.daemon.loop import Loop
        from streamsnip.daemon.memory import fitted
        from streamsnip.daemon.monitoring.health import Health, serve_health
        from streamsnip.daemon.monitoring.logs import configure_logs
        from streamsnip.daemon.monitoring.metrics import Metrics
        from streamsnip.daemon.rush import Rushes
        from streamsnip.daemon.service import note_published, serve
        from streamsnip.daemon.tuning import tune_process
        from streamsnip.daemon.workers import Workers
        from streamsnip.stream.partition.capacity import Capacity
        from streamsnip.stream.partition.partition import PartitionStreams
        from streamsnip_connectors.feeds import decoder_for
        from streamsnip_connectors.kafka.group.sink import KafkaSink
        from streamsnip_connectors.kafka.group.source import KafkaSource
        from streamsnip_connectors.kafka.topics import DAEMON_ROLES, ensure_topics

        tune_process()
        configure_logs(config.logs)
        kafka, daemon, options = config.kafka, config.daemon, group_options(config)
        metrics, health = Metrics(), Health(config.http.stalled_after)
        capacity = Capacity(fitted(config.streams.limits))
        metrics.watch(capacity)
        decoder = decoder_for(config.feed)
        metrics.watch_passed_over(getattr(decoder, "passed_over", {}))
        new_streams = partial(PartitionStreams, config.streams, capacity, decoder=decoder)
        silent_after = min(channel.silent_after for channel in (config.streams, *config.streams.channels.values()))
        with ExitStack() as stack:
            stack.enter_context(serve_health(config.http, health, metrics))
            log = logging.getLogger(__name__)
            log.info("connecting", extra={"bootstrap": kafka.bootstrap, "group": kafka.group})
            ensure_topics(kafka, DAEMON_ROLES)
            stack.enter_context(serving_jobs(kafka, config.jobs))
            sink = KafkaSink(kafka, options, partial(note_published, metrics), metrics.aborts.inc)
            stack.enter_context(closing(sink))
            source = stack.enter_context(closing(KafkaSource(kafka, options, sink, config.streams.silent_after)))
            workers = Workers(daemon.workers, metrics.compute.observe)
            rushes = Rushes(workers.threads)
            loop = Loop(source, sink, new_streams, workers, daemon.commit_every, silent_after, rushes)
            stack.enter_context(loop)
            with ending_for_sure(stop, daemon.stop_timeout):
                serve(loop, source, health, metrics, stop, daemon.stop_timeout)
        log.info("stopped")


def group_options(config: Config) -> GroupOptions:
    from streamsnip_connectors.kafka.group.ownership import GroupOptions

    daemon, streams = config.daemon, config.streams
    longest_window = max(channel.window for channel in (streams, *streams.channels.values()))
    start = longest_window if daemon.start == "window" else daemon.start
    return GroupOptions(start, daemon.session_timeout, daemon.transaction_timeout, daemon.commit_every)
