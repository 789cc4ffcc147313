"""What becomes of one MLLP block: the records to store, and the answer once they are stored. No I/O."""

import secrets
from dataclasses import dataclass
from datetime import UTC, datetime

from streamsnip.messages import LONGEST_NAME
from streamsnip.stream.records import Rejected
from streamsnip_connectors.feeds.hl7v2.messages import Hl7Message, messages_in
from streamsnip_connectors.listener.metrics import Outcome

_UNKNOWN = rb"MSH|^~\&|||||||||P|2.6"


@dataclass(frozen=True)
class Intake:
    outcome: Outcome
    records: list[tuple[bytes, bytes]]
    """Keys and values."""
    answer: bytes | None
    problem: str = ""


def take_in(block: bytes) -> Intake:
    """A result is stored whatever its samples are like: the daemon judges those, and keeps what it refuses."""
    try:
        messages = list(messages_in(block))
    except Rejected as rejected:
        return refusal(rejected.detail, block)
    records = [
        # An empty key, unlike none, keeps messages with no bed together, on their way to the dead letters.
        (message.bed[:LONGEST_NAME].encode(), block if len(messages) == 1 else b"\r".join([*message.lines, b""]))
        for message in messages
        if message.is_result or (message.ends_stay and message.bed)
    ]
    return Intake("stored" if records else "passed_over", records, _answer(messages[0], "AA"))


def refusal(problem: str, block: bytes = b"") -> Intake:
    try:
        message = Hl7Message(block.strip().splitlines()[:1] or [b""])
    except Rejected:
        message = Hl7Message([_UNKNOWN])
    return Intake("rejected", [], _answer(message, "AR", problem), problem)


def _answer(message: Hl7Message, code: str, problem: str = "") -> bytes | None:
    """The library's `create_ack` needs fields that senders leave out."""
    # An end-of-block byte that was echoed would cut the answer short.
    given = [message.field("MSH", number).replace("\x1c", "") for number in range(17)]
    if given[15] == given[16] == "NE":  # The sender asks for no answer of either kind, and would never read one.
        return None
    now = datetime.now(UTC).strftime("%Y%m%d%H%M%S+0000")
    kind = message.component_mark.join(["ACK", message.parsed.escape(message.type[1]), "ACK"])
    header = ["MSH", given[2], *given[5:7], *given[3:5], now, "", kind, secrets.token_hex(10), *given[11:13]]
    result = ["MSA", code, given[10], *([message.parsed.escape(problem)] if problem else [])]
    return "".join(message.field_mark.join(segment) + "\r" for segment in (header, result)).encode(message.encoding)
