"""The result of `spend`, for a person, a program or a spreadsheet."""

import sys

from controller.cli.terminal import SpendFormat, say, say_json
from controller.domain.budget import BudgetWarning
from controller.domain.statement import Line, Statement


def print_spend(statement: Statement, warnings: list[BudgetWarning], output: SpendFormat) -> None:
    if output is SpendFormat.JSON:
        _print_json(statement)
    elif output is SpendFormat.CSV:
        sys.stdout.write(statement.as_csv())
    elif statement.lines:
        for warning in warnings:
            say(warning.text, "yellow")
        _print_table(statement)
    else:
        say(f"This database has no spend in {statement.month}.")


def _print_table(statement: Statement) -> None:
    names = [line.name for line in statement.lines]
    say(f"Spend in {statement.month} (UTC)\n")
    say(f"{'USD':>12}{'REQUESTS':>10}  {statement.by.upper()}")
    for line in (*statement.lines, statement.total):
        is_shared = line.repository_id is not None and names.count(line.name) > 1
        which = f" (id {line.repository_id})" if is_shared else ""
        say(f"{line.usd:>12,}{line.requests:>10,}  {line.printable_name}{which}")


def _print_json(statement: Statement) -> None:
    def figures(line: Line) -> dict[str, float]:
        exact = line.amount / 1_000_000
        return {"requests": line.requests, "usd": line.cents / 100, "exact_usd": exact}

    rows = [{statement.by: line.name} | _id(line) | figures(line) for line in statement.lines]
    total = figures(statement.total)
    say_json({"month": str(statement.month), "by": statement.by, "rows": rows, "total": total})


def _id(line: Line) -> dict[str, int]:
    return {} if line.repository_id is None else {"repository_id": line.repository_id}
