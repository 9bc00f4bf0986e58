"""GitHub's API, behind a narrow typed interface."""
