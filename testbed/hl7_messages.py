"""Made-up HL7 messages in the layouts that bedside gateways use, a listener, and a client to send them."""

import json
import socket
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from hl7apy.consts import MLLP_ENCODING_CHARS
from hl7apy.parser import parse_message

from testbed.broker.helpers import eventually
from testbed.programs import running, write_config

START = datetime(2027, 1, 2, 10, tzinfo=UTC)

_OPEN, _CLOSE = MLLP_ENCODING_CHARS.SB.encode(), (MLLP_ENCODING_CHARS.EB + MLLP_ENCODING_CHARS.CR).encode()


def stamp(second, zone="+0000"):
    return f"{START + timedelta(seconds=second):%Y%m%d%H%M%S.%f}"[:-3] + zone


def message(*segments, second=0, bed="ICU^4^A", patient="700123^^^Ward^MR", kind="ORU^R01", number=None, zone="+0000"):
    """One message, whose OBR spans a second."""
    number = second if number is None else number
    head = [
        rf"MSH|^~\&|gateway|ward|||{stamp(second + 1, zone)}||{kind}|{number}|P|2.6",
        f"PID|||{patient}||Example^Pat",
        f"PV1||I|{bed}",
        f"OBR|1|||waves|||{stamp(second, zone)}|{stamp(second + 1, zone)}",
    ]
    return "".join(f"{segment}\r" for segment in [*head, *segments]).encode()


def waveform(name, counts, rate, resolution=1, unit="266418^MDC_DIM_MILLI_VOLT^MDC", place="1.7.6.1"):
    """The segments of a waveform whose attributes follow it."""
    return [
        f"OBX|1|NA|1^{name}^MDC|{place}|{'^'.join(map(str, counts))}||||||R",
        f"OBX|2|NM|0^MDC_ATTR_SAMP_RATE^MDC|{place}.1|{rate}|264640^MDC_DIM_HZ^MDC|||||R",
        f"OBX|3|NM|2327^MDC_ATTR_NU_MSMT_RES^MDC|{place}.2|{resolution}|{unit}|||||R",
        f"OBX|4|NM|196660^MDC_EVT_INOP^MDC|{place}.3|32767||||||R",
    ]


def framed(content):
    return _OPEN + content + _CLOSE


@contextmanager
def listening(folder, kafka, **settings):
    """`streamsnip listen` on free ports."""
    sections = {"listen": {"port": 0, "metrics_port": 0, **settings}, "logs": {"format": "json"}}
    with running(folder, "listen", "--config", write_config(folder, kafka, feed={"format": "hl7"}, **sections)) as run:
        run.wait_for("listening for HL7")
        eventually(lambda: run.stderr.endswith("\n"))
        metrics, mllp = [line for line in map(json.loads, run.stderr.splitlines()) if "port" in line]
        assert mllp["host"] == "127.0.0.1"
        yield SimpleNamespace(run=run, port=mllp["port"], http=metrics["port"])


class Gateway:
    """Sends to a listener on loopback, and reads its answers with HL7apy."""

    def __init__(self, port, tls=None):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=90)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_hostname="localhost")
        self._received = b""

    def send(self, *contents):
        self.socket.sendall(b"".join(map(framed, contents)))
        return self

    def block(self):
        """The next answer's bytes, or None if the listener hung up."""
        while _CLOSE not in self._received:
            try:
                more = self.socket.recv(1 << 16)
            except ConnectionError:
                more = b""
            if not more:
                return None
            self._received += more
        block, _, self._received = self._received.partition(_CLOSE)
        assert block.startswith(_OPEN)
        return block[1:]

    def answer(self):
        """The next answer's code and the id of the message that it answers, or None."""
        if (block := self.block()) is None:
            return None
        answer = parse_message(block.decode(), find_groups=False)
        assert answer.msh.msh_9.msh_9_1.value == "ACK"
        return answer.msa.msa_1.value, answer.msa.msa_2.value

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.socket.close()
