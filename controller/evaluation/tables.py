"""Scorecards and comparisons, laid out for a terminal."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from rich import box
from rich.table import Table
from rich.text import Text

from controller.domain.markdown import printable
from controller.domain.text import counted, shorten
from controller.evaluation.comparison import Comparison
from controller.evaluation.scoring import Figure, Scorecard

_ROWS = {
    "findings": ("Findings", ".4g"),
    "defects": ("Defects", ".4g"),
    "strict_precision": ("Precision, strict", ".1%"),
    "lenient_precision": ("Precision, lenient", ".1%"),
    "recall": ("Recall", ".1%"),
    "context_recall": ("Recall, needing context", ".1%"),
    "f1": ("F1, strict", ".1%"),
    "calibration_error": ("Calibration error", ".3f"),
    "false_alarms_per_clean_change": ("False alarms per clean change", ".2f"),
    "look_alikes_reported": ("Look-alikes reported", ".4g"),
    "incomplete_reviews": ("Incomplete reviews", ".4g"),
    "cost_usd": ("Cost, $", ".4f"),
}


def of_scorecard(card: Scorecard) -> Iterator[Text | Table]:
    yield _text(f"{card.credit}. {counted(len(card.cases), 'case')}.")
    yield _text(_method(card))
    yield _table([("Overall", card.overall), *card.skills.items()])
    by_gap = defaultdict(list)
    for case, result in card.cases.items():
        for gap in result.gaps:
            by_gap[gap].append(case)
    for gap, cases in by_gap.items():
        yield _text(f"Incomplete ({shorten(', '.join(cases), 60)}): {gap}")
    if card.left_out:
        count = counted(len(card.left_out), "pull request")
        yield _text(f"Left out: {count}, such as {card.left_out[0]}. --format json lists them.")


def of_comparison(it: Comparison) -> Iterator[Text | Table]:
    yield _text(f"Before: {_method(it.before)}\nAfter: {_method(it.after)}")
    change = {name: Figure(mean=value, spread=None) for name, value in it.change.items()}
    yield _table([("Before", it.before.overall), ("After", it.after.overall), ("Change", change)])
    yield _text(f"Better: {', '.join(it.better) or 'none'}\nWorse: {', '.join(it.worse) or 'none'}")


def _method(card: Scorecard) -> str:
    reviewer = ", ".join(card.models) or "No model was paid"
    rounds = counted(card.rounds, "round")
    return f"{reviewer}; {rounds}; matched by {card.judge or 'lines'}; ${card.spent_usd:.4f} spent."


def _table(columns: list[tuple[str, Mapping[str, Figure]]]) -> Table:
    table = Table("", box=box.SIMPLE_HEAD)
    for heading, _ in columns:
        table.add_column(_text(heading), justify="right", overflow="fold")
    for name, (heading, style) in _ROWS.items():
        table.add_row(heading, *(_cell(figures[name], style) for _, figures in columns))
    return table


def _cell(figure: Figure, style: str) -> str:
    if figure.mean is None:
        return "n/a"
    return f"{figure.mean:{style}}" + (
        "" if figure.spread is None else f" ± {figure.spread:{style}}"
    )


def _text(words: str) -> Text:
    return Text(printable(words))
