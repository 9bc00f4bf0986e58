"""`make fleet`: four replicas on PostgreSQL, against a GitHub that enforces its rate limits."""

import argparse

from . import busy_hour, first_install


def report(heading, figures):
    print(
        heading,
        *(f"  {count:>7,.0f}  {name}" for name, count in figures.items()),
        sep="\n",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repositories", type=int, default=2_500, help="0 skips the busy hour")
    parser.add_argument("--open-pulls", type=int, default=2_000, help="0 skips the first install")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    if given.open_pulls:
        first_install.play(given.open_pulls, given.seed, report)
    if given.repositories:
        busy_hour.play(given.repositories, given.seed, report)
    print("Every assertion held.")


if __name__ == "__main__":
    main()
