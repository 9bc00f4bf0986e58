"""The autofix step."""
