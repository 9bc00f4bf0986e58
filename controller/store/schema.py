"""The tables. A change here needs a migration; a test compares the two.

Times are seconds since the epoch, and money is millionths of a dollar.
"""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    text,
)

metadata = MetaData()

# SQLite numbers rows by itself only for a column declared INTEGER.
RowId = BigInteger().with_variant(Integer, "sqlite")

queue = Table(
    "queue",
    metadata,
    Column("key", Text, primary_key=True),
    Column("step", Text, nullable=False),
    Column("installation", BigInteger, nullable=False),
    Column("delivery", Text, nullable=False),
    # When the key may next be claimed; so, under a lease, its expiry. NULL marks a dead letter.
    Column("due", Double),
    Column("token", Text),
    Column("dirty", Boolean, nullable=False),  # Enqueued again since it was last claimed.
    Column("causes", Text, nullable=False),
    Column("background", Boolean, nullable=False),
    Column("enqueued_at", Double, nullable=False),
    Column("tries", Integer, nullable=False),
    Column("error", Text),
    # Tries that have failed in a row. `tries` is an allowance, which an event or a sweep resets.
    Column("failures", Integer, nullable=False, server_default="0"),
    Column("failing_since", Double),
    Column("failed_at", Double),
    Column("holding", Text),  # A lock that lives no longer than the lease.
    Column("expected_at", Double),  # With the next, the newest version of the pull request seen.
    Column("expected_state", Text),
    Column("pull_read", Text),  # What the first step read, for this key's next try alone.
    Index("queue_claim", "step", "background", "installation", "due"),
    Index("queue_holding", "holding", unique=True),
)

# How the last holder of a lock left the thing that it guards. Rows are kept for a day.
lock_versions = Table(
    "lock_versions",
    metadata,
    Column("name", Text, primary_key=True),  # A digest, so that it names no repository.
    Column("version", Text, nullable=False),  # Empty if the holder did not say.
    Column("at", Double, nullable=False),
)

intents = Table(
    "intents",
    metadata,
    Column("key", Text, primary_key=True),
    Column("delivery", Text, primary_key=True),
    Column("payload", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("used", Boolean, nullable=False),
)

installations = Table(
    "installations",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("paused_until", Double, nullable=False),
    Column("account", Text),  # The organisation or user, once a sweep has listed it.
)

# What has failed and not worked since. It is empty while all is well.
failures = Table(
    "failures",
    metadata,
    Column("component", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("installation", BigInteger, primary_key=True),
    Column("repository_id", BigInteger, primary_key=True),  # 0 but for a budget.
    Column("detail", Text, nullable=False),
    Column("since", Double, nullable=False),
    Column("last_seen", Double, nullable=False),
    Column("ends_at", Double),
)

paces = Table(
    "paces",
    metadata,
    Column("installation", BigInteger, primary_key=True, autoincrement=False),
    Column("next_start", Double, nullable=False),  # No background key is claimed before it.
    Column("payload", Text, nullable=False),
)

repositories = Table(
    "repositories",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("name", Text, nullable=False),
    Column("installation", BigInteger, nullable=False, index=True),
    Column("since", Double, nullable=False),  # Older pull requests get no paid work unasked.
    # The sweep's progress, so that any replica can go on with it.
    Column("sweep_due", Boolean),
    Column("swept_at", Double),
    Column("default_branch", Text),
    Column("pushed_at", Text),
    Column("sweep_memory", Text),
)

# Every repository that the App has been on, archived ones too, until it is gone and forgotten.
installed = Table(
    "installed",
    metadata,
    Column("repository_id", BigInteger, primary_key=True, autoincrement=False),
    Column("name", Text, nullable=False),
    Column("installation", BigInteger, nullable=False, index=True),
    Column("removed_at", Double),
)

open_pulls = Table(
    "open_pulls",
    metadata,
    Column("repository_id", BigInteger, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("repository", Text, nullable=False),
    Column("installation", BigInteger, nullable=False),
    Column("head_sha", Text, nullable=False),
    Column("watch", Text, nullable=False),
    Index("open_pulls_name", "repository"),
    Index("open_pulls_head", "repository_id", "head_sha"),
)

# Those whose history has not been pruned, each with the last time that it was seen closed.
closed_pulls = Table(
    "closed_pulls",
    metadata,
    Column("repository_id", BigInteger, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("at", Double, nullable=False, index=True),
)

# Open or closed, each as it was last seen. `words` is what a search reads: the title and author.
pulls = Table(
    "pulls",
    metadata,
    Column("repository_id", BigInteger, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("repository", Text, nullable=False),  # Only to notice a rename.
    Column("title", Text, nullable=False),
    Column("author", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("updated_at", BigInteger, nullable=False),
    Column("words", Text, nullable=False),
    # Their last columns let a search reject a row without reading it.
    Index("pulls_recent", "updated_at", "repository_id", "number", "state", "words"),
    Index("pulls_repository", "repository_id", "updated_at", "number", "state", "words"),
    Index("pulls_number", "number"),
)

repository_names = Table(
    "repository_names",
    metadata,
    Column("repository_id", BigInteger, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("seen_at", Double, nullable=False),
)

records = Table(
    "records",
    metadata,
    Column("repository_id", BigInteger, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("step", Text, primary_key=True),
    Column("payload", Text, nullable=False),
)

charges = Table(
    "charges",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("day", Integer, nullable=False),
    Column("installation", BigInteger, nullable=False),
    Column("repository_id", BigInteger, nullable=False),
    Column("repository", Text, nullable=False),
    Column("number", Integer, nullable=False),
    Column("attempt", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("amount", BigInteger, nullable=False),
    Column("usage", Text),  # NULL until settled.
    # These three are NULL in the charges of earlier releases.
    Column("team", Text),
    Column("step", Text),
    Column("reserved_at", Double),
    Index("charges_pull", "repository_id", "number"),
    Index("charges_day", "day", "installation"),
    Index("charges_repository_day", "repository_id", "day"),
    Index(
        "charges_unsettled",
        "reserved_at",
        sqlite_where=text("usage IS NULL"),
        postgresql_where=text("usage IS NULL"),
    ),
)

# The charges, added up by triggers that the migrations make. Nothing else writes it.
daily_spend = Table(
    "daily_spend",
    metadata,
    Column("day", Integer, primary_key=True),
    Column("repository_id", BigInteger, primary_key=True),
    Column("installation", BigInteger, primary_key=True),
    Column("team", Text, primary_key=True),  # With the next, "(not recorded)" in place of NULL.
    Column("step", Text, primary_key=True),
    Column("model", Text, primary_key=True),
    Column("requests", BigInteger, nullable=False),
    Column("amount", BigInteger, nullable=False),
)

# The sum of each repository's and each team's charges. Its rows are also the locks on their caps.
monthly_totals = Table(
    "monthly_totals",
    metadata,
    Column("month", Text, primary_key=True),
    Column("scope", Text, primary_key=True),
    Column("key", Text, primary_key=True),  # A repository's id, or a team's name.
    Column("amount", BigInteger, nullable=False),
)

budget_warnings = Table(
    "budget_warnings",
    metadata,
    Column("id", Text, primary_key=True),
    Column("month", Text, nullable=False),
    Column("scope", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("cap", BigInteger, nullable=False),
    Column("spent", BigInteger, nullable=False),
    Column("at", Double, nullable=False),
)

pauses = Table(
    "pauses",
    metadata,
    Column("pattern", Text, primary_key=True),
    Column("by", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("at", Double, nullable=False),
)

previews = Table(
    "previews",
    metadata,
    Column("repository_id", BigInteger, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("check_name", Text, primary_key=True),
    Column("payload", Text, nullable=False),
)

set_aside = Table(
    "set_aside",
    metadata,
    Column("source", Text, primary_key=True),
    Column("at", Double, nullable=False, index=True),
    Column("reason", Text, nullable=False),
    Column("body", LargeBinary, nullable=False),
)

notes = Table(
    "notes",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Double, nullable=False),
)

sessions = Table(
    "sessions",
    metadata,
    Column("id", Text, primary_key=True),  # A digest of the cookie.
    Column("account", BigInteger),  # GitHub's id for the person. NULL for the token's sessions.
    Column("expires_at", Double, nullable=False),
    Column("sealed", Text, nullable=False),
)

write_probe = Table(
    "write_probe",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("body", LargeBinary, nullable=False),
)

# Triggers, which the migrations make, refuse any change to a row. `forget.py` alone removes any.
audit = Table(
    "audit",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("at", Double, nullable=False),
    Column("repository_id", BigInteger, nullable=False),
    Column("repository", Text, nullable=False),
    Column("number", Integer, nullable=False),
    Column("delivery", Text, nullable=False),
    Column("policy", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("actor", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("details", Text, nullable=False),
    Index("audit_pull", "repository_id", "number", "id"),
    Index("audit_name", "repository", "id"),
)

transcripts = Table(
    "transcripts",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("at", Double, nullable=False, index=True),
    Column("content", Text, nullable=False),
)

# Equal transcripts are stored once, so one is forgotten only with its last use.
transcript_uses = Table(
    "transcript_uses",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("repository_id", BigInteger, primary_key=True),
    Column("number", Integer, primary_key=True),
)

# The last time that each repository, or pull request, was forgotten.
erasures = Table(
    "erasures",
    metadata,
    Column("repository_id", BigInteger, primary_key=True),
    Column("number", Integer, primary_key=True),  # 0 is the whole repository.
    Column("entry", BigInteger, nullable=False),  # The trail's row that announced it.
    Column("at", Double, nullable=False),
    Column("finished", Boolean, nullable=False),
    Column("progress", Text, nullable=False),
)

# The trail's trigger lets go the rows that this entry announced. No row here is ever committed.
erasure_permits = Table(
    "erasure_permits",
    metadata,
    Column("entry", BigInteger, primary_key=True, autoincrement=False),
)

held = Table(
    "held",
    metadata,
    Column("id", Text, primary_key=True),
    Column("repository_id", BigInteger, nullable=False, server_default="0"),  # 0 is unknown.
    Column("repository", Text, nullable=False),
    Column("number", Integer, nullable=False),
    Column("installation", BigInteger, nullable=False),
    Column("title", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("priority", Integer, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("decided", Boolean, nullable=False),  # Earlier releases read it, during an upgrade.
    Column("payload", Text, nullable=False),
    Column("decision", Text),  # The latest, with what has come of it.
    Index("held_order", "priority", "created_at", "id"),
)

ended_holds = Table(
    "ended_holds",
    metadata,
    Column("id", Text, primary_key=True),
    Column("repository_id", BigInteger, nullable=False),
    Column("repository", Text, nullable=False),
    Column("number", Integer, nullable=False),
    Column("installation", BigInteger, nullable=False),
    Column("title", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("at", Double, nullable=False, index=True),
    Column("payload", Text, nullable=False),
    Column("decision", Text),
)

tallies = Table(
    "tallies",
    metadata,
    Column("name", Text, primary_key=True),
    Column("day", Integer, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("amount", BigInteger, nullable=False),
)

finding_outcomes = Table(
    "finding_outcomes",
    metadata,
    Column("repository_id", BigInteger, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("finding", Text, primary_key=True),
    Column("counted_in", Text, nullable=False),  # A JSON list of its groups.
    Column("outcome", Text, nullable=False),
    Column("at", Double, nullable=False, index=True),  # When the outcome last changed.
    Index("finding_outcomes_repository", "repository_id", "at"),
)

# A row for each comment that proposed a lesson. Repeats share an id, and all from `state` on.
lessons = Table(
    "lessons",
    metadata,
    Column("repository_id", BigInteger, primary_key=True),
    Column("url", Text, primary_key=True),  # Of the comment.
    Column("id", Text, nullable=False),
    Column("repository", Text, nullable=False),
    Column("number", Integer, nullable=False),
    Column("by", Text, nullable=False),
    Column("at", Double, nullable=False),
    Column("text", Text, nullable=False),
    Column("paths", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("branch", Text, nullable=False),
    Column("commit_sha", Text, nullable=False),
    Column("pull_url", Text, nullable=False),
)
