"""A pull request, and what people do to one."""

from dataclasses import replace

from . import pull_shapes
from .anchors import anchor_error, hunk_ending_at
from .diffs import follow_line, pull_diff
from .issue import Issue
from .records import Review, ReviewComment, Thread, atomic


class PullRequest(Issue):
    is_pull = True

    def __init__(self, repo, title, body, author, labels, branch, *, draft, fork, base, head_sha):
        super().__init__(repo, title, body, author, labels)
        self.draft = draft
        self.fork = fork
        self.base = base
        self.branch = branch or f"change-{self.number}"
        self.merged_at = None
        self.heads = []
        self.reviews = []
        self.threads = []
        self.edits = []
        self.stale = (0, None)  # Until when reads lag, and what they show.
        self._move_head(head_sha)

    @property
    def review_comments(self):
        return [comment for thread in self.threads for comment in thread.comments]

    def diff(self, head_sha=None):
        return pull_diff(self.repo.path, self.base_sha, head_sha or self.head_sha)

    def check(self, name="pullwarden/validate"):
        """Our App's newest run of that name on the head, or None."""
        runs = self.repo.check_runs(self.head_sha, name)
        return next((run for run in reversed(runs) if run.app_id == self.hub.app_id), None)

    def current_line(self, comment):
        """Where an inline comment stands now, or None once a push has made it outdated."""
        if comment.commit_id == self.head_sha:
            return comment.line
        path, line = self.repo.path, comment.line
        if comment.side == "RIGHT":
            line = follow_line(path, comment.commit_id, self.head_sha, comment.path, line)
        anchor = {"path": comment.path, "side": comment.side, "line": line}
        return None if anchor_error(path, self.base_sha, self.head_sha, anchor) else line

    @atomic
    def lag(self, seconds):
        """For this long, reads show the pull request as it is now, whatever happens to it."""
        self.stale = (self.hub.clock() + seconds, pull_shapes.pull(self))

    def lagging(self):
        """What reads show while they lag, in REST's shape. None once they have caught up."""
        until, earlier = self.stale
        return earlier if self.hub.clock() < until else None

    @atomic
    def push(self, files, message="Revise the change", amend=False, by=None):
        parents = self.commits[-1].parents if amend else [self.head_sha]
        author = by or self.author
        sha = self.repo.git.commit(parents, files, message, author, start_from=self.head_sha)
        return self.synchronize(sha, by)

    @atomic
    def rebase(self, by=None):
        """Put the same patch on today's base. The head changes even if the base has not."""
        sha = self.repo.branches[self.base]
        for commit in self.commits:
            sha = self.repo.git.replay(commit, onto=sha)
        return self.synchronize(sha, by)

    @atomic
    def retarget(self, base, by=None):
        changes = {"base": {"ref": {"from": self.base}, "sha": {"from": self.base_sha}}}
        self.base = base
        self._move_head(self.head_sha)
        self.announce("edited", by, changes=changes)

    @atomic
    def to_draft(self, by=None):
        self.draft = True
        self.announce("converted_to_draft", by)

    @atomic
    def ready(self, by=None):
        self.draft = False
        self.announce("ready_for_review", by)

    @atomic
    def merge(self, by="alice"):
        message = f"Merge pull request #{self.number}"
        sha = self.repo.git.merge(self.repo.branches[self.base], self.head_sha, message)
        self.repo.move_branch(self.base, sha)
        self.merged_at = self.hub.clock()
        self.close(by)

    @atomic
    def reopen(self, by=None):
        self._move_head(self.head_sha)
        super().reopen(by)

    @atomic
    def post_review(self, body, by="alice", *, comments=(), state="COMMENTED", commit_id=None):
        """Add a review. Each of `comments` is a dict as the REST API takes it."""
        commit_id = commit_id or self.head_sha
        review = Review(self.hub.next_id(), by, body, state, commit_id, self.hub.clock())
        inline = [self._anchor(review, comment) for comment in comments]
        self.reviews.append(review)
        self.threads += [Thread(f"PRRT_{comment.id}", [comment]) for comment in inline]
        if state != "PENDING":
            self._announce_review(review, inline)
        return review

    @atomic
    def reply(self, thread, text, by="alice"):
        """GitHub wraps each reply in a review of its own, which has no body."""
        root = thread.comments[0]
        review = Review(self.hub.next_id(), by, "", "COMMENTED", root.commit_id, self.hub.clock())
        own = {"id": self.hub.next_id(), "review": review, "body": text, "reactions": []}
        comment = replace(root, **own, in_reply_to=root.id)
        self.reviews.append(review)
        thread.comments.append(comment)
        self._announce_review(review, [comment])
        return comment

    @atomic
    def delete_thread(self, thread):
        self.threads.remove(thread)

    def _announce_review(self, review, inline):
        self.updated_at = review.created_at
        # The webhook, unlike the API, has the state in lower case, and null for no body.
        differences = {"state": review.state.lower(), "body": review.body or None}
        shape = pull_shapes.review(self, review) | differences
        self._emit("pull_request_review", "submitted", review.author, review=shape)
        for comment in inline:
            shape = pull_shapes.review_comment(self, comment)
            self._emit("pull_request_review_comment", "created", review.author, comment=shape)

    @atomic
    def resolve_thread(self, thread, by="alice"):
        if thread.resolved:
            return
        thread.resolved, thread.resolved_by = True, by
        comments = [pull_shapes.review_comment(self, comment) for comment in thread.comments]
        shape = {"node_id": thread.id, "comments": comments}
        self._emit("pull_request_review_thread", "resolved", by, thread=shape)

    @atomic
    def rerun(self, check_name="pullwarden/validate", by="alice"):
        self.repo.announce_check(self._finished_check(check_name), "rerequested", by)

    @atomic
    def rerun_suite(self, by="alice"):
        suite = pull_shapes.check_suite(self.repo, self.head_sha, self.hub.app_id)
        self.repo.emit("check_suite", by, action="rerequested", check_suite=suite)

    @atomic
    def press(self, check_name, identifier, by="alice"):
        run = self._finished_check(check_name)
        if identifier not in [action["identifier"] for action in run.actions]:
            raise LookupError(f"{check_name} has no button {identifier!r}: {run.actions}")
        button = {"identifier": identifier}
        self.repo.announce_check(run, "requested_action", by, requested_action=button)

    def announce(self, action, by, **details):
        self.note(action, by, details)
        details |= {"number": self.number, "pull_request": pull_shapes.pull(self)}
        self.repo.emit("pull_request", by or self.author, action=action, **details)

    def _emit(self, event, action, by, **details):
        pull = pull_shapes.listed_pull(self)
        self.repo.emit(event, by, action=action, pull_request=pull, **details)

    def _finished_check(self, name):
        run = self.check(name)
        if run is None or run.status != "completed":
            raise LookupError(f"GitHub shows buttons only on a completed run; {name} is {run}")
        return run

    def _anchor(self, review, comment):
        path, line, side = comment["path"], comment["line"], comment.get("side", "RIGHT")
        start_line = comment.get("start_line")
        start_side = comment.get("start_side", side) if start_line else None
        hunk = hunk_ending_at(self.diff(review.commit_id)[path].patch, side, line)
        anchor = (path, line, side, start_line, start_side, hunk)
        return ReviewComment(self.hub.next_id(), review, comment["body"], *anchor)

    def synchronize(self, sha, by):
        before = self.head_sha
        self._move_head(sha)
        self.announce("synchronize", by, before=before, after=sha)
        return sha

    def _move_head(self, sha):
        # GitHub notes the base's tip at these moments only, so it lags behind the branch.
        self.base_sha = self.repo.branches[self.base]
        self.head_sha = sha
        self.heads.append(sha)
        self.commits = self.repo.git.since(self.base_sha, sha)
        self.repo.git.set_ref(f"refs/pull/{self.number}/head", sha)
        if not self.fork:
            self.repo.move_branch(self.branch, sha)
