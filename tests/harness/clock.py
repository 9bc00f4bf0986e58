from datetime import UTC, datetime


class Clock:
    """Moves only when told to. It starts on a fixed day, because list prices change."""

    def __init__(self):
        self.now = datetime(2026, 12, 1, 9, tzinfo=UTC).timestamp()

    def __call__(self):
        return self.now

    def advance(self, seconds):
        self.now += seconds
