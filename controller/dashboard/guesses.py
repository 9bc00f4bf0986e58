"""Slows down guessing at the token, for each guesser apart, so that none locks out the rest."""

import ipaddress
import threading
from collections.abc import Callable

from cachetools import TTLCache

FREE_GUESSES = 5
LONGEST_WAIT_SECONDS = 60
_REMEMBERED_SECONDS = 900
_MOST_GUESSERS = 10_000


class Guesses:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        # How many each has made, and when it may make the next.
        self._made: TTLCache[str, tuple[int, float]] = TTLCache(
            _MOST_GUESSERS, _REMEMBERED_SECONDS, clock
        )

    def take_turn(self, guesser: str) -> float:
        """Returns 0, or the seconds to wait. It counts first, so parallel guesses gain nothing."""
        with self._lock:
            now = self._clock()
            count, allowed_at = self._made.get(guesser, (0, now))
            if now < allowed_at:
                return allowed_at - now
            count += 1
            doublings = count - FREE_GUESSES
            wait = min(2 ** min(doublings + 1, 10), LONGEST_WAIT_SECONDS) if doublings >= 0 else 0
            self._made[guesser] = count, now + wait
            return 0

    def forgive(self, guesser: str) -> None:
        with self._lock:
            self._made.pop(guesser, None)


def network_of(address: str) -> str:
    """One IPv6 host has a whole /64 to send from."""
    if ":" not in address:
        return address
    parsed = ipaddress.IPv6Address(address)
    return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False))
