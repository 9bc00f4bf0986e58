"""The settings that point pullwarden at the stand-ins, and nowhere else."""


def environment(github, models, directory, **overrides):
    settings = {
        "GITHUB_API_URL": github.url,
        "GITHUB_APP_ID": github.app_id,
        "GITHUB_APP_PRIVATE_KEY": github.private_key,
        "GITHUB_WEBHOOK_SECRET": github.webhook_secret,
        "GITHUB_SECONDARY_LIMITS": "off",  # The stand-in enforces none until it is told to.
        "DATABASE_URL": f"sqlite:///{directory / 'pullwarden.db'}",
        "CACHE_DIR": directory / "cache",
        "PORT": 0,
        "ADMIN_PORT": 0,
        "GCP_PROJECT_ID": models.project,
        "VERTEX_BASE_URL": models.url,
        "VERTEX_ACCESS_TOKEN": models.token,
        "GEMINI_BASE_URL": models.url,
        "GEMINI_API_KEY": models.token,
        "ANTHROPIC_BASE_URL": models.url,
        "ANTHROPIC_API_KEY": models.token,
        "OPENAI_BASE_URL": f"{models.url}/v1",
        "OPENAI_API_KEY": models.token,
    }
    return {name: str(value) for name, value in (settings | overrides).items() if value is not None}


def policy_file(directory, spec):
    path = directory / "policy.yaml"
    head = "apiVersion: pullwarden.dev/v1alpha1\nkind: PullRequestPolicy\nmetadata: {name: test}\n"
    path.write_text(f"{head}spec: {{{spec}}}\n")
    return path
