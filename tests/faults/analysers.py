from contextlib import contextmanager
from unittest.mock import patch

from controller.domain.diagnostic import Analysis


@contextmanager
def without_analysers():
    """They have no effects to interrupt, and starting them would take most of the time."""
    with (
        patch("controller.review.evidence.analyse", return_value=Analysis()),
        patch("controller.review.suggestions.analyse", return_value=Analysis()),
    ):
        yield
