"""An issue, which is also the conversational half of a pull request."""

from . import shapes
from .records import Comment, Event, atomic


class Issue:
    is_pull = False

    def __init__(self, repo, title, body, author, labels=()):
        self.repo = repo
        self.hub = repo.hub
        self.id = self.hub.next_id()
        self.number = len(repo.issues) + 1
        self.title = title
        self.body = body or None
        self.author = author
        self.labels = list(labels)
        self.state = "open"
        self.locked = False
        self.created_at = self.updated_at = self.hub.clock()
        self.closed_at = None
        self.comments = []
        self.reactions = []
        self.events = []
        self.transferred_to = None

    def __repr__(self):
        return f"<{self.repo.full_name}#{self.number} {self.title!r}>"

    @property
    def url(self):
        return f"{self.repo.url}/{'pulls' if self.is_pull else 'issues'}/{self.number}"

    @property
    def html_url(self):
        return f"{self.repo.html_url}/{'pull' if self.is_pull else 'issues'}/{self.number}"

    @atomic
    def edit(self, *, by=None, **fields):
        """Change `title`, `body` or both. An edit that changes nothing is not announced."""
        if unknown := fields.keys() - {"title", "body"}:
            raise TypeError(f"cannot edit {sorted(unknown)}")
        changes = {}
        for name, value in fields.items():
            if (value or None) != getattr(self, name):
                changes[name] = {"from": getattr(self, name) or ""}
                setattr(self, name, value or None)
        if changes:
            self.announce("edited", by, changes=changes)

    @atomic
    def label(self, name, by="alice"):
        if self._label_named(name) is None:
            self.labels.append(name)
            self.announce("labeled", by, label=shapes.label(self.repo, name))

    @atomic
    def unlabel(self, name, by="alice"):
        if existing := self._label_named(name):
            self.labels.remove(existing)
            self.announce("unlabeled", by, label=shapes.label(self.repo, existing))

    @atomic
    def close(self, by=None):
        self.state, self.closed_at = "closed", self.hub.clock()
        self.announce("closed", by)

    @atomic
    def reopen(self, by=None):
        self.state, self.closed_at = "open", None
        self.announce("reopened", by)

    @atomic
    def transfer(self, repo):
        self.transferred_to = repo.issue(self.title, self.body, self.author)
        return self.transferred_to

    @atomic
    def comment(self, text, by="alice"):
        self.updated_at = self.hub.clock()
        comment = Comment(self.hub.next_id(), by, text, self.updated_at)
        self.comments.append(comment)
        self._announce_comment("created", comment)
        return comment

    @atomic
    def edit_comment(self, comment, text):
        changes, comment.body = {"body": {"from": comment.body}}, text
        self._announce_comment("edited", comment, changes=changes)

    @atomic
    def delete_comment(self, comment):
        self.comments.remove(comment)
        self._announce_comment("deleted", comment)

    def _announce_comment(self, action, comment, **details):
        details |= {"issue": shapes.issue(self), "comment": shapes.comment(self, comment)}
        self.repo.emit("issue_comment", comment.author, action=action, **details)

    def announce(self, action, by, **details):
        self.note(action, by, details)
        issue = shapes.issue(self)
        self.repo.emit("issues", by or self.author, action=action, issue=issue, **details)

    def note(self, action, by, details):
        self.updated_at = self.hub.clock()
        if action in ("labeled", "unlabeled", "closed", "reopened"):
            label = details.get("label", {}).get("name")
            event = Event(self.hub.next_id(), action, by or self.author, label, self.updated_at)
            self.events.append(event)

    def _label_named(self, name):
        return next((label for label in self.labels if label.casefold() == name.casefold()), None)
