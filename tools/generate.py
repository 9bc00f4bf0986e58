"""Writes the files that are made from the models. A test fails when one is out of date."""

from pathlib import Path

from tools import crd, reference

ROOT = Path(__file__).parents[1]


def generated() -> dict[Path, str]:
    return {
        ROOT / "docs" / "configuration.md": reference.page(),
        ROOT / "charts" / "pullwarden" / "crds" / "pullrequestpolicies.yaml": crd.manifest(),
    }


if __name__ == "__main__":
    for path, content in generated().items():
        path.write_text(content, encoding="utf-8")
