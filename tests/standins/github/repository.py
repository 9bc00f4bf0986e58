"""A repository: its branches, issues, pull requests and Check Runs."""

from . import merge_box, pull_shapes, shapes
from .bare import BareRepository
from .issue import Issue
from .pull import PullRequest
from .records import CheckRun, CommitStatus, atomic
from .workflows import WorkflowRun

FOREIGN_APP_ID = 777


class Repository:
    default_branch = "main"

    def __init__(self, hub, full_name, files, installation, private):
        self.hub = hub
        self.id = hub.next_id()
        self.full_name = full_name
        self.installation = installation
        self.private = private
        self.archived = False
        self.merge_settings = {
            "squashMergeAllowed": True,
            "squashMergeCommitTitle": "PR_TITLE",
            "squashMergeCommitMessage": "BLANK",
            "mergeCommitAllowed": False,
            "mergeCommitTitle": "MERGE_MESSAGE",
            "rebaseMergeAllowed": False,
        }
        self.collaborators = {"alice": "write"}
        self.forged = set()  # Commits that carry a bot's name, but were pushed by someone else.
        self.created_at = self.pushed_at = hub.clock()
        self.branches = {}
        self.issues = {}  # By number. Pull requests are issues too.
        self.runs = []
        self.workflow_runs = []
        self.unseen_commits = {}  # Until when the checks API does not know each.
        self.path = hub.directory / f"{self.id}.git"
        self.git = BareRepository(self.path)
        self.move_branch("main", self.git.commit([], files, "Start the project", "alice"))

    def __repr__(self):
        return f"<{self.full_name}>"

    @property
    def owner(self):
        return self.full_name.split("/")[0]

    @property
    def name(self):
        return self.full_name.split("/")[1]

    @property
    def url(self):
        return f"{self.hub.url}/repos/{self.full_name}"

    @property
    def html_url(self):
        return f"{self.hub.origin}/{self.full_name}"

    @property
    def clone_url(self):
        return f"{self.html_url}.git"

    @property
    def pulls(self):
        return [issue for issue in self.issues.values() if issue.is_pull]

    @atomic
    def commit(self, files, branch="main", message="Update the project", by="alice"):
        """Push one commit. A new branch starts from main, and None as content deletes a file."""
        before = self.branches.get(branch)
        sha = self.git.commit([before or self.branches["main"]], files, message, by)
        self.move_branch(branch, sha)
        self.emit("push", by, **shapes.push(self, branch, before))
        return sha

    @atomic
    def issue(self, title, body=None, author="alice"):
        return self._open(Issue(self, title, body, author))

    @atomic
    def open_pull(
        self,
        title,
        body=None,
        files=None,
        author="alice",
        labels=(),
        draft=False,
        fork=False,
        head_sha=None,
        base="main",
        commit_message="Make the change",
        branch=None,
    ):
        if files is None:
            files = {f"change-{len(self.issues) + 1}.txt": "A small change.\n"}
        head_sha = head_sha or self.git.commit([self.branches[base]], files, commit_message, author)
        options = {"draft": draft, "fork": fork, "base": base, "head_sha": head_sha}
        pull = self._open(PullRequest(self, title, body, author, labels, branch, **options))
        for name in labels:  # Labels chosen on the form are announced after the opening.
            pull.announce("labeled", author, label=shapes.label(self, name))
        return pull

    @atomic
    def rename(self, full_name, by="alice"):
        changes = {"repository": {"name": {"from": self.name}}}
        self.full_name = full_name
        self.hub.names[full_name.casefold()] = self
        self.emit("repository", by, action="renamed", changes=changes)

    @atomic
    def merge_group(self, pull, by="alice"):
        """Put a pull request in the merge queue, and return the commit to be checked."""
        base_sha = self.branches[pull.base]
        message = f"Merge pull request #{pull.number} from {self.owner}/{pull.branch}"
        sha = self.git.merge(base_sha, pull.head_sha, f"{message}\n\n{pull.title}")
        branch = f"gh-readonly-queue/{pull.base}/pr-{pull.number}-{base_sha}"
        self.move_branch(branch, sha)
        group = {
            "head_sha": sha,
            "head_ref": f"refs/heads/{branch}",
            "base_sha": base_sha,
            "base_ref": f"refs/heads/{pull.base}",
            "head_commit": shapes.event_commit(self, sha),
        }
        self.emit("merge_group", by, action="checks_requested", merge_group=group)
        return sha

    @atomic
    def check_runs(self, sha, name=None):
        """Every App's runs on a commit, oldest first."""
        return [run for run in self.runs if run.head_sha == sha and name in (None, run.name)]

    @atomic
    def foreign_check(self, sha, name, conclusion="success", **fields):
        """Add another App's run. `fields` are CheckRun's: `summary`, `status` and so on."""
        now = self.hub.clock()
        status = fields.pop("status", "completed" if conclusion else "in_progress")
        if status == "completed":
            fields |= {"conclusion": conclusion, "completed_at": now}
        app_id = fields.pop("app_id", FOREIGN_APP_ID)
        run = CheckRun(self.hub.next_id(), app_id, name, sha, now, status, **fields)
        self.runs.append(run)
        self.announce_check(run, "completed" if run.conclusion else "created", "other-app[bot]")
        return run

    @atomic
    def workflow_run(self, on, jobs=(), *, workflow="CI", event=None, conclusion=None):
        """Run a workflow on a pull request's head, or on the tip of a branch given by name.

        With a `conclusion`, such as "startup_failure" or "action_required", it ends with no job.
        """
        return WorkflowRun(self, on, jobs, workflow, event, conclusion)

    @atomic
    def foreign_status(self, sha, context, state, description=None, target_url=None):
        fields = (state, context, description, target_url)
        status = CommitStatus(self.hub.next_id(), self.hub.clock(), *fields)
        merge_box.commit(self, sha).statuses.append(status)
        self.announce_status(sha, status, "other-app[bot]")
        return status

    def announce_status(self, sha, status, by):
        """This event has no action, and names no pull request."""
        self.emit("status", by, sha=sha, **shapes.commit_status(self, sha, status))

    def move_branch(self, branch, sha):
        self.git.set_ref(f"refs/heads/{branch}", sha)
        self.branches[branch] = sha
        self.pushed_at = self.hub.clock()

    def announce_check(self, run, action, by, **details):
        shape = pull_shapes.check_run(self, run)
        shape["check_suite"] = pull_shapes.check_suite(self, run.head_sha, run.app_id)
        self.emit("check_run", by, action=action, check_run=shape, **details)

    def emit(self, event, by, **payload):
        installation = self.hub.installations.get(self.installation)
        if installation is None or installation.suspended or event not in self.hub.events:
            return
        payload["repository"] = shapes.repository(self)
        payload["organization"] = shapes.organization(self.hub, self.owner)
        payload["installation"] = {"id": installation.id, "node_id": f"I_{installation.id}"}
        self.hub.deliver(event, by, payload)

    def _open(self, issue):
        self.issues[issue.number] = issue
        issue.announce("opened", issue.author)
        return issue
