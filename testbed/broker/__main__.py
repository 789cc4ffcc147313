"""`python -m testbed.broker`: a broker to try streamsnip with."""

import signal
import socket
from contextlib import suppress

import click

from testbed.broker import ENVIRONMENT_VARIABLE, BrokerUnavailable, LocalBroker


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), default=9092, show_default=True)
def main(port):
    """Run Apache Kafka on loopback until interrupted. Its data is deleted when it stops."""
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        raise click.ClickException(f"cannot listen on port {port}; is a broker running already? {error}") from error
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt), LocalBroker(port) as broker:
            click.echo(f"Kafka is ready on localhost:{port}. Ctrl-C stops it and deletes its data.")
            click.echo(f"To run the tests against it: export {ENVIRONMENT_VARIABLE}={broker.bootstrap}")
            broker.process.wait()
            raise click.ClickException(f"Kafka stopped:\n{(broker.folder / 'server.log').read_text()[-4000:]}")
    except BrokerUnavailable as error:
        raise click.ClickException(str(error)) from error


if __name__ == "__main__":
    main()
