"""Remakes docs/proof.png, from the comment that the demo's review really posts.

Run `python -m tools.comment_picture`. It needs bubblewrap and Chromium, and no network.
"""

import re
import sys
import tempfile
from html import escape
from pathlib import Path

from markdown_it import MarkdownIt

from tests.dashboard.conftest import chromium
from tests.demo import proofs
from tests.demo.stage import staged

PICTURE = Path(__file__).parents[1] / "docs" / "proof.png"
_STYLE = """
body { margin: 0; font: 14px/1.5 system-ui, sans-serif; color: #1f2328; background: white; }
main { width: 780px; border: 1px solid #d1d9e0; border-radius: 6px; overflow: hidden; }
header { padding: 8px 16px; background: #f6f8fa; border-bottom: 1px solid #d1d9e0; }
article { padding: 2px 16px; }
p, blockquote, pre { margin: 8px 0; }
code { padding: 2px 4px; border-radius: 6px; background: #eff1f3; font: 12px/1.4 monospace; }
pre { padding: 8px 12px; border-radius: 6px; background: #f6f8fa; line-height: 1.1; }
pre code { padding: 0; background: none; white-space: pre-wrap; }
blockquote { padding-left: 12px; border-left: 3px solid #d1d9e0; }
sub { color: #59636e; }
pre:has(.language-suggestion) { background: #dafbe1; }
.language-suggestion::before { content: "Suggested change\\A"; color: #59636e; }
"""


def page_of(place: str, markdown: str) -> str:
    """With what is folded opened, as after one click."""
    body = MarkdownIt().render(markdown)
    body = re.sub("^<details>", "<details open>", body, flags=re.MULTILINE)
    header = f"<b>pullwarden</b> commented on <code>{escape(place)}</code>"
    return f"<style>{_STYLE}</style><main><header>{header}</header><article>{body}</article></main>"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if problem := proofs.why_not(folder):
            sys.exit(problem)
        with staged(folder, ENABLE_REVIEW=True, **proofs.settings(folder)) as stage:
            [comment] = proofs.reviewed(stage).review_comments
    with chromium() as browser:
        page = browser.new_page(java_script_enabled=False, offline=True)
        page.set_content(page_of(f"{comment.path}:{comment.line}", comment.body))
        page.locator("main").screenshot(path=PICTURE)


if __name__ == "__main__":
    main()
