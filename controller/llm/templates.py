"""Renders the prompts that an agent ships as data files."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from controller.domain.markdown import fenced


def render(package: str, name: str, **values: object) -> str:
    return _environment(package).get_template(name).render(values)


@cache
def _environment(package: str) -> Environment:
    environment = Environment(
        loader=PackageLoader(package, "prompts"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # A fence longer than any inside it keeps a PR's text from posing as part of the prompt.
    environment.filters["fenced"] = fenced
    return environment
