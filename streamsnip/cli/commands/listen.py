"""`streamsnip listen`: HL7 from bedside gateways into the input topic."""

from typing import TYPE_CHECKING

import click

from streamsnip.cli.options.service import config_options, stop_on_signals

if TYPE_CHECKING:
    from streamsnip.config import Config


@click.command("listen")
@click.option("--host", help="The address to listen on, instead of listen.host (127.0.0.1 unless set).")
@click.option("--port", type=click.IntRange(0, 65535), help="Instead of listen.port (2575 unless set).")
@config_options
def command(host: str | None, port: int | None, config: Config) -> None:
    """Take HL7 v2 over MLLP, and write it to the input topic.

    A message is acknowledged once Kafka has it. The daemon reads the topic with feed.format set to hl7.
    Runs until SIGTERM or Ctrl-C.
    """
    with stop_on_signals() as stop:
        import logging

        from streamsnip.daemon.monitoring.health import Health, serve_health
        from streamsnip.daemon.monitoring.logs import configure_logs
        from streamsnip_connectors.listener.metrics import ListenerMetrics
        from streamsnip_connectors.listener.service import listen

        configure_logs(config.logs)
        log, settings = logging.getLogger(__name__), config.listen
        if config.feed.format != "hl7":
            log.warning("feed.format is not hl7 here; a daemon with these settings would dead-letter every message")
        address = {"host": host or settings.host, "port": settings.port if port is None else port}
        metrics, health = ListenerMetrics(), Health(config.http.stalled_after)

        def report(waiting_for: str | None) -> None:
            health.beat()
            if waiting_for:
                health.set_unready(waiting_for)
            else:
                health.set_ready()

        with serve_health(config.http.model_copy(update={"port": settings.metrics_port}), health, metrics):
            listen(settings.model_copy(update=address), config.kafka, metrics, stop, report)
        log.info("stopped")
