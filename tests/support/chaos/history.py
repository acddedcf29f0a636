"""What a chaos test did, with times that can be set beside rowlift's log."""

from datetime import UTC, datetime


class History:
    def __init__(self):
        self._entries = []

    def add(self, kind, text):
        self._entries.append((datetime.now(UTC), kind, " ".join(text.split())))

    def text(self, *, leave_out=(), width=None):
        return "".join(
            f"{moment:%H:%M:%S.%f} {kind}: {text[:width]}\n"
            for moment, kind, text in self._entries
            if kind not in leave_out
        )
