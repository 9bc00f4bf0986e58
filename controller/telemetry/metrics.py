"""This process's counters. No label holds a repository, a PR or anything else without bound."""

from prometheus_client import Counter, Gauge, Histogram

RECONCILES = Counter("pullwarden_reconciles", "Reconciles, by how they ended", ["step", "ending"])
OLDEST_RUNNING = Gauge("pullwarden_running_oldest_seconds", "The longest run under way", ["step"])
CHECKS_WRITTEN = Counter("pullwarden_checks_written", "Check Run writes", ["check", "conclusion"])
EVENT_TO_CHECK = Histogram(
    "pullwarden_event_to_check_seconds",
    "From an event's arrival to the end of its validation",
    buckets=(0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 900),
)
GITHUB_REQUESTS = Counter("pullwarden_github_requests", "GitHub API requests", ["method", "status"])
GITHUB_QUOTA = Gauge("pullwarden_github_quota_ratio", "The least quota left to any installation")
MODEL_TOKENS = Counter("pullwarden_model_tokens", "Tokens used", ["model", "kind"])
MODEL_DOLLARS = Counter("pullwarden_model_dollars", "Dollars charged", ["model"])
MODEL_FAILURES = Counter("pullwarden_model_failures", "Agent runs that failed", ["model", "reason"])
CANCELLATIONS = Counter(
    "pullwarden_cancellations", "Work stopped because no one would read it", ["step", "reason"]
)
HELD = Counter("pullwarden_held", "Items put in the held queue", ["reason"])
SANDBOX_RUNS = Counter("pullwarden_sandbox_runs", "Runs in the sandbox, by ending", ["ending"])
