"""`pullwarden validate`."""

from pathlib import Path

from controller.cli.local_policy import local_policy
from controller.cli.output import Format, say, say_json
from controller.cli.settings import Settings
from controller.domain.errors import InvalidConfiguration
from controller.domain.policy_layers import REPOSITORY_FILES, parse_repository_file
from controller.domain.pull_request import MAX_BODY_LENGTH, MAX_TITLE_LENGTH, Author
from controller.domain.validation import Validator


def run(
    title: str, body: str | None, policy_file: Path | None, repository: str | None, output: Format
) -> bool:
    if len(title) > MAX_TITLE_LENGTH or len(body or "") > MAX_BODY_LENGTH:
        raise InvalidConfiguration(
            f"GitHub allows {MAX_TITLE_LENGTH} characters in a title"
            f" and {MAX_BODY_LENGTH:,} in a description"
        )
    files = [path for path in map(Path, REPOSITORY_FILES) if path.is_file()]
    own = parse_repository_file(files[0].read_bytes(), str(files[0])) if files else None
    policy = local_policy(Settings.load().policy_layers(policy_file), repository, own)
    verdict = Validator(policy.validation).judge(title, body, Author())

    if output is Format.JSON:
        say_json({"valid": verdict.valid, **verdict.model_dump(exclude={"exemption"})})
    elif verdict.valid:
        say(f"✓ The title {'passes' if body is None else 'and description pass'}.", "green")
    else:
        for issue in verdict.issues:
            say(f"✗ {issue.field.capitalize()}: {issue.message}", "red")
        if verdict.suggested_title:
            say(f"This title would pass: {verdict.suggested_title}")
    return verdict.valid
