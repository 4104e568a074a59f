"""A reliable, ordered stream of lines in each direction, over packets that may be lost.

Streamlit merges trigger values and interrupts script runs. So, as in TCP, a packet has the offset
of its text in the stream, and the number of characters received from the other side. Each side
sends its text again until it is acknowledged. `ui/static/browser_python.js` is the other side.

The streams are ASCII, so that Python and JavaScript count the same characters.
"""

import json
import uuid
from collections import deque

from components.browser_python.messages import InvalidMessageError, JsonObject, Packet
from components.common import limits
from components.common.errors import WorkshopError

MAX_OUTGOING_PACKET_CHARS = 200_000


def encode_line(message: JsonObject) -> str:
    """Return `message` as one line of ASCII JSON, with its newline."""
    return json.dumps(message, separators=(",", ":")) + "\n"


class Channel:
    """The server's end of the streams of one command. It is not thread-safe."""

    def __init__(self) -> None:
        self.command_id = uuid.uuid4().hex
        self.sent_count = 0  # of the characters that were passed to `send`
        self.acknowledged_count = 0
        self._lines: deque[str] = deque()  # never joined, because sessions share a file's line
        self._first_line_offset = 0
        self.received_count = 0
        self._partial_line = ""

    @property
    def unacknowledged_count(self) -> int:
        return self.sent_count - self.acknowledged_count

    def send(self, line: str) -> None:
        """Append `line`, from `encode_line`, to the outgoing stream."""
        self._lines.append(line)
        self.sent_count += len(line)

    def build_packet(self) -> JsonObject:
        """Return the start of the unacknowledged text, with the server's own acknowledgement."""
        text, start = "", self.acknowledged_count - self._first_line_offset
        for line in self._lines:
            text += line[start : start + MAX_OUTGOING_PACKET_CHARS - len(text)]
            start = 0
        return {
            "commandId": self.command_id,
            "offset": self.acknowledged_count,
            "text": text,
            "sentCount": self.sent_count,
            "receivedCount": self.received_count,
        }

    def receive(self, packet: Packet) -> list[str]:
        """Return the lines that `packet` completes. Text that was already received is skipped.

        Raise `WorkshopError` if `packet` is inconsistent with the streams, or exceeds a limit.
        """
        if packet.received_count > self.sent_count or packet.offset > self.received_count:
            raise InvalidMessageError("its position is past the end of the stream")
        self._acknowledge(packet.received_count)
        new_text = packet.text[self.received_count - packet.offset :]
        if not new_text.isascii():
            raise InvalidMessageError("it is not ASCII")
        self.received_count += len(new_text)
        *lines, self._partial_line = (self._partial_line + new_text).split("\n")
        if max(map(len, [*lines, self._partial_line])) > limits.BROWSER_MESSAGE_CHARS:
            raise WorkshopError(
                f"The code sent more than {limits.BROWSER_MESSAGE_CHARS:,} characters at once.",
                "Send less text in one model call.",
            )
        if self.received_count > limits.BROWSER_STREAM_MB * 2**20:
            raise WorkshopError(
                f"The code sent more than {limits.BROWSER_STREAM_MB} MB to the server.",
                "Check it for an endless loop.",
            )
        return lines

    def _acknowledge(self, count: int) -> None:
        """Free the lines that end within the first `count` characters of the outgoing stream."""
        self.acknowledged_count = max(self.acknowledged_count, count)
        while self._lines and self._first_line_offset + len(self._lines[0]) <= count:
            self._first_line_offset += len(self._lines.popleft())
