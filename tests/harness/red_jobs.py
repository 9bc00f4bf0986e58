"""Jobs that fail in the usual ways, for the GitHub stand-in's workflow runs."""

from tests.standins.github import failed

from .ci_logs import log, step

CART = "".join(f"line_{n} = {n}\n" for n in range(1, 31))
CHANGED_CART = CART.replace("line_20 = 20", "line_20 = twenty")


def printing(script, *output, **fields):
    return failed(log(step(script, *output), job=None), **fields)


def lint_error(path="shop/cart.py", line=20, message="F821 Undefined name `twenty`"):
    return printing("ruff check", f"{path}:{line}:11: {message}", "Found 1 error.")


def failing_test(name="test_total", why="assert 3 == 4", at="tests/test_cart.py:7"):
    return printing(
        "pytest -q",
        f"____________________ {name} ____________________",
        f"E       {why}",
        f"{at}: AssertionError",
        f"FAILED tests/test_cart.py::{name} - {why}",
        "1 failed, 30 passed in 2.31s",
    )


def network_error():
    said = "curl: (6) Could not resolve host: downloads.example.com"
    return printing("curl -fsSO https://downloads.example.com/tool", said)
