"""The reliability diagram, as SVG."""

from collections.abc import Sequence
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from controller.domain.text import counted
from controller.evaluation.calibration import Bin, expected_error


def reliability_diagram(bins: Sequence[Bin]) -> str:
    error, findings = expected_error(bins), counted(sum(it.findings for it in bins), "finding")
    caption = "No findings" if error is None else f"Calibration error {error:.3f} over {findings}"
    source = (files(__package__) / "reliability.svg.j2").read_text(encoding="utf-8")
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return environment.from_string(source).render(bins=bins, caption=caption) + "\n"
