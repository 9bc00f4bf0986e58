"""The PullRequestPolicy resource: watches it, and writes its status and Events."""
