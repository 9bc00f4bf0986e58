"""The README and docs/ point only at things that exist, and the README lists every page."""

import re
from collections import Counter
from functools import cache
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from tests.harness.requirements import ROOT

README = ROOT / "README.md"
DOCS = sorted((ROOT / "docs").glob("*.md"))
# Pages name a source file from the root, or from inside controller/.
PATH = re.compile(r"(?<![\w./@-])[\w-]+/[\w./*-]*")
NOT_OURS = {
    "shop/cart.py",  # These two are in examples of a log.
    "shop/test_cart.py",
    "controller/steps/size/step.py",  # The reader creates these three.
    "controller/reviewer/skills/NAME/SKILL.md",
    "tests/formats/v0.2",
    "deploy/pw-pullwarden",  # kubectl's name for a Deployment.
}

every_page = pytest.mark.parametrize("page", [README, *DOCS], ids=lambda page: page.name)


@cache
def tokens(page):
    blocks = MarkdownIt().enable("table").parse(page.read_text())
    return [token for block in blocks for token in (block, *(block.children or ()))]


def links(among):
    targets = (it.attrGet("href") or it.attrGet("src") for it in among)
    return [url for url in map(urlsplit, filter(None, targets)) if not url.scheme]


def anchors(page):
    """As GitHub makes them from the headings: a repeated one gets a number."""
    seen = Counter()
    for opening, heading in zip(tokens(page), tokens(page)[1:], strict=False):
        if opening.type == "heading_open":
            words = "".join(it.content for it in heading.children)
            slug = re.sub(r"[^\w -]", "", words.lower()).replace(" ", "-")
            yield f"{slug}-{seen[slug]}" if seen[slug] else slug
            seen[slug] += 1


def resolves(page, link):
    target = (page.parent / unquote(link.path)).resolve() if link.path else page
    return target.exists() and (not link.fragment or link.fragment in anchors(target))


def is_repository_path(path):
    folder = path.partition("/")[0]
    return (
        (ROOT / folder).is_dir() or (ROOT / "controller" / folder).is_dir() or path.endswith(".py")
    )


def exists(path):
    return any(any(base.glob(path.rstrip("/"))) for base in (ROOT, ROOT / "controller"))


@every_page
def test_every_relative_link_and_anchor_resolves(page):
    assert [it.geturl() for it in links(tokens(page)) if not resolves(page, it)] == []


@every_page
def test_every_repository_path_exists(page):
    code = (it.content for it in tokens(page) if it.type in ("code_inline", "fence"))
    named = {path.rstrip(".") for text in code for path in PATH.findall(text)} - NOT_OURS
    assert sorted(it for it in named if is_repository_path(it) and not exists(it)) == []


def test_the_index_lists_every_page():
    start = [it.content for it in tokens(README)].index("Documentation")
    listed = {ROOT / it.path for it in links(tokens(README)[start:])}
    assert [page.name for page in DOCS if page not in listed] == []
