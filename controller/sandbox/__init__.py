"""Runs a repository's code with no credential and no network. Start at `run.Sandbox`."""
