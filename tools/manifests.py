"""Writes deploy/'s plain manifests from the chart. It needs helm on PATH."""

import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[1]
CHART = ROOT / "charts" / "pullwarden"
DEPLOY = ROOT / "deploy"

_HEADER = (
    "# Made from charts/pullwarden by `python -m tools.manifests`. Patch it; do not edit it.\n"
)
# The App's id comes from the Secret too, so that these files hold nothing to fill in.
_VALUES = "github.existingSecret=github,github.appIdKey=app-id"
_HELM_ONLY = re.compile(
    r"^(# Source: .*| *app\.kubernetes\.io/managed-by: Helm"
    r"| *annotations:\n *helm\.sh/resource-policy: keep|)\n",
    re.MULTILINE,
)


def generated(helm: str = "helm") -> dict[Path, str]:
    command = [helm, "template", "pullwarden", str(CHART), "--namespace=pullwarden"]
    rendered = subprocess.check_output([*command, f"--set={_VALUES}"], encoding="utf-8")
    # A copy, since kustomize reads nothing outside its folder.
    crd = (CHART / "crds" / "pullrequestpolicies.yaml").read_text(encoding="utf-8")
    return {
        DEPLOY / "controller.yaml": _HEADER + _HELM_ONLY.sub("", rendered),
        DEPLOY / "crd.yaml": crd,
    }


if __name__ == "__main__":
    for path, content in generated().items():
        path.write_text(content, encoding="utf-8")
