"""A seeded day of people, lost events and faults, played against the real queue and reconciler."""

import random
import re
from collections import Counter
from contextlib import closing
from functools import partial
from types import SimpleNamespace

from controller.domain.lessons import LESSONS_FILE
from controller.domain.pause import Pause
from controller.reconcile.worker import Ending
from tests.harness.clock import Clock
from tests.harness.scripts import GOOD_BODY, finding, is_question, proposing
from tests.harness.warden import Warden
from tests.standins.github import GitHub
from tests.standins.models import Call, Drop, Refuse

from .analysers import without_analysers
from .simulated_ci import SimulatedCi
from .slow_peers import SlowPeers

CAP_USD, USD_A_REPLY = 0.3, 0.05
POLICY = f"""
  review: {{trigger: automatic, mode: blocking, skills: [correctness], contextTokens: 0}},
  answers: {{maxPerPullRequest: 200}},
  budget: {{perPullRequestUsd: {CAP_USD}}}
"""
SETTINGS = {
    "ENABLE_AUTOFIX": True,
    "ENABLE_REVIEW": True,
    "AGENT_MODEL": "openai:flat",
    "MODEL_PRICES": '{"openai:flat": {"input": 0, "output": 25}}',
}
TITLES = ["fix: mend {}", "Fix:mend {}", "stuff {}"]
REVIEW, AUTOFIX = "pullwarden/review", "pullwarden/autofix"


def simulate(seed, steps, models, directory):
    """Returns a count of what happened. A failure names its seed."""
    random.seed(seed)  # For the queue's jitter, and the deliveries' ids.
    clock = Clock()
    with (
        without_analysers(),
        GitHub(directory, clock=clock) as github,
        closing(Warden(github, models, clock, directory, POLICY, **SETTINGS)) as warden,
    ):
        simulation = Simulation(
            random.Random(seed), warden, has_incidents=seed % 4 == 3, has_lessons=seed % 5 == 2
        )
        simulation.has_interruptions = seed % 6 == 0
        if seed % 5 == 4:
            simulation.add_ci()
        simulation.has_slow_peers = seed % 3 == 1
        try:
            with simulation.slow_peers.clocks():
                simulation.play(steps)
            simulation.let_it_heal()
            simulation.check()
        except Exception as error:
            error.add_note(f"seed {seed}, {steps} steps")
            raise
        return simulation.counts + Counter(
            reconciles=warden.endings.total(),
            lost_leases=warden.endings[Ending.LEASE_LOST],
            github_faults=sum(it.injected for it in github.requests),
            model_requests=len(models.requests),
        )


def _replies(pr):
    """How many each comment has, by its id."""
    said = "".join(it.body for it in (*pr.comments, *pr.review_comments))
    return Counter(map(int, re.findall(r"<!-- pullwarden:reply:[a-z]+(\d+):", said)))


class Simulation:
    def __init__(self, chance, warden, has_incidents, has_lessons):
        self.chance, self.warden, self.github = chance, warden, warden.github
        self.repo = self.github.repo("acme/api")
        self.in_transit, self.counts, self.serial = [], Counter(), 0
        self.sentences = {}  # What people have written, by pull request.
        self.mentions = {}  # The pull request of each comment that is owed a reply, by its id.
        self.answers_bought = Counter()  # By the question's serial number.
        self.rules = {}  # What each `remember` asked for, by the comment's id.
        self.has_faults, self.has_incidents, self.has_lessons = True, has_incidents, has_lessons
        if has_lessons:
            self.github.permissions["contents"] = "write"
        self.ci, self.has_interruptions = None, False
        self.slow_peers, self.has_slow_peers = SlowPeers(chance, self.github, self.counts), False
        # On a calm day most events get a reconcile of their own. On a busy one they pile up.
        self.longest_flurry = chance.choice([0, 10, 30, 60])
        warden.models.requests.clear()
        warden.models.script, warden.models.usage = self._answer, (100, 2_000)

    @property
    def pulls(self):
        """Those that people opened."""
        return [it for it in self.repo.pulls if it.author != self.github.bot]

    @property
    def lessons_pulls(self):
        return [it for it in self.repo.pulls if it.author == self.github.bot]

    def add_ci(self):
        self.warden.restart(f"{POLICY}, ci: {{enabled: true}}")
        self.ci = SimulatedCi(self.chance, self.repo)

    def play(self, steps):
        moves = {
            self._person: 30,
            self._flurry: 30,
            self._mention: 6,
            self._network: 25,
            self._work: 35,
            self._pass_time: 5,
            self._fault: 8,
            self._stall: 2,
            self._lag: 3,
            self._lose_database: self.chance.choice([0, 0, 0.5]),
            self._pause_or_resume: 3 * self.has_incidents,
            self._remember: 8 * self.has_lessons,
            self._decide_on_lessons: 2 * self.has_lessons,
            self._run_ci: 30 * bool(self.ci),
            self.slow_peers.slow_github: 6 * self.has_slow_peers,
        }
        for move in self.chance.choices(list(moves), list(moves.values()), k=steps):
            move()

    def let_it_heal(self):
        self.has_faults = False
        self.github.faults.clear()
        self.github.interruptions.clear()
        self.github.slowdowns.clear()
        self.github.events = []  # From here the sweep has to do it alone.
        self.github.take_deliveries()
        if self.has_incidents:
            self.warden.store.pauses.resume("*", "dana")
        self.warden.sweep()
        for _ in range(3):
            self.warden.wait(3_600)

    def check(self):
        assert not self.counts["paid_while_paused"], "a model was asked during a pause"
        for pr in self.pulls:
            assert [it for it in self.sentences[pr.number] if it not in pr.body] == [], (
                "text was lost"
            )
            if pr.state == "open":
                self._check_verdicts(pr)
                self.counts["red_commits"] += bool(self.ci and self.ci.check(pr))
            assert max(_replies(pr).values(), default=0) <= 1, f"a reply was repeated on {pr}"
        assert sum(it.state == "open" for it in self.lessons_pulls) <= 1, "two lessons PRs are open"
        if not self.counts["lost_databases"]:  # docs/testing.md says what losing one costs.
            for pr in self.pulls:
                self._check_nothing_twice(pr)
            self._check_replies()
            self._check_lessons()
            ours = (run for run in self.repo.runs if run.name.startswith("pullwarden/"))
            assert all(run.conclusion for run in ours), "a check was left running"
            served = round(self.counts["model_replies"] * USD_A_REPLY, 6)
            assert self.warden.spent() >= served, "a reply was not charged"
        before = len(self.github.writes), len(self.warden.models.requests)
        self.warden.deliver([it for it in self.warden.delivered if it.action == "opened"])
        self.warden.sweep()
        assert (len(self.github.writes), len(self.warden.models.requests)) == before, "not at rest"

    def _check_verdicts(self, pr):
        is_valid = re.match(r"fix(\(auth\))?: ", pr.title) and (
            "Sentence" in pr.body or GOOD_BODY in pr.body
        )
        assert pr.check(), f"{pr} has no check"
        assert pr.check().conclusion == ("success" if is_valid else "failure"), f"{pr} is misjudged"
        assert "working on this" not in pr.check().summary, f"{pr} awaits autofix"
        assert pr.check(REVIEW).conclusion, f"the review of {pr} never ended"
        assert "paused" not in pr.check().summary + pr.check(REVIEW).summary, f"{pr} still waits"
        has_bug = any("+BUG" in file.patch for file in pr.diff().values())
        assert not (has_bug and pr.check(REVIEW).conclusion == "success"), (
            f"{pr} is green with a bug"
        )

    def _check_nothing_twice(self, pr):
        said = Counter(thread.comments[0].path for thread in pr.threads)
        assert max(said.values(), default=0) <= 1, f"a finding was repeated on {pr}"
        assert pr.body.count(GOOD_BODY) <= 1, f"the description of {pr} was written twice"
        pull = SimpleNamespace(repository_id=self.repo.id, number=pr.number)
        assert self.warden.store.ledger.spent_on(pull) <= CAP_USD * 1e6, f"{pr} passed its cap"

    def _check_replies(self):
        """No sweep reads comments, so only one whose event arrived is owed a reply."""
        for comment in self.mentions.keys() & self._heard():
            assert _replies(self.mentions[comment])[comment], f"comment {comment} got no reply"
            self.counts["replies"] += 1
        assert max(self.answers_bought.values(), default=0) <= 1, "an answer was bought twice"

    def _check_lessons(self):
        files = (it.diff().get(LESSONS_FILE) for it in self.lessons_pulls)
        added = "\n".join(it.patch for it in files if it)
        proposed = Counter(re.findall(r"^\+- (Rule \d+)", added, re.M))
        wanted = Counter(self.rules[it] for it in self.rules.keys() & self._heard())
        assert proposed == wanted, "a lesson was lost, or proposed twice"
        self.counts["lessons"] += proposed.total()

    def _heard(self):
        payloads = (it.payload for it in self.warden.delivered)
        return {it["comment"]["id"] for it in payloads if "comment" in it}

    def _remember(self):
        if not self.pulls:
            return
        self.serial += 1
        pr, rule = self.chance.choice(self.pulls[-3:]), f"Rule {self.serial}"
        comment = pr.comment(f"@pullwarden remember: {rule}")
        self.mentions[comment.id], self.rules[comment.id] = pr, rule

    def _decide_on_lessons(self):
        for pr in self.lessons_pulls:
            if pr.state == "open":
                self.chance.choice([pr.merge, pr.close])()

    def _mention(self):
        """A free reply, a refusal or a question, which may be in a finding's thread."""
        if not self.pulls:
            return
        self.serial += 1
        pr, question = self.chance.choice(self.pulls[-3:]), f"why is {self.serial} here?"
        text = f"@pullwarden {self.chance.choice(['help', 'dismiss abcdef', question, question])}"
        # In a finding's thread, `dismiss` would be carried out.
        is_inline = pr.threads and self.chance.random() < 0.5 and "dismiss" not in text
        comment = pr.reply(pr.threads[0], text) if is_inline else pr.comment(text)
        self.mentions[comment.id] = pr

    def _person(self):
        self.serial += 1
        serial, chance = self.serial, self.chance
        title = chance.choice(TITLES).format(serial)
        files = {f"{serial}.txt": chance.choice(["fine\n", f"BUG {serial}\n"])}
        candidates = self.pulls[-3:]
        if not candidates or chance.random() < 0.1:
            pr = self.repo.open_pull(title, "Hi", files, labels=[AUTOFIX])
            self.sentences[pr.number] = ["Hi"]
            return
        pr = chance.choice(candidates)
        if pr.state == "closed":
            pr.reopen()
            return
        acts = [
            *[lambda: pr.push(files)] * 3,
            lambda: pr.edit(title=title),
            lambda: self._write(pr, f"Sentence {serial}, which a person wrote."),
            lambda: self._revert(pr),
            lambda: (pr.unlabel if AUTOFIX in pr.labels else pr.label)(AUTOFIX),
            lambda: pr.comment(chance.choice(["@pullwarden review", "@pullwarden review full"])),
            pr.rebase,
            pr.close,
        ]
        chance.choice(acts)()

    def _run_ci(self):
        if self.pulls:
            self.counts["ci_changes"] += 1
            self.ci.move(self.chance.choice(self.pulls[-3:]))

    def _flurry(self):
        """Small changes in quick succession, such as a triage bot makes."""
        if not self.pulls:
            return
        pr = self.chance.choice(self.pulls[-3:])
        acts = [
            lambda: pr.edit(title=self.chance.choice(TITLES).format(self.chance.randrange(100))),
            lambda: (pr.unlabel if AUTOFIX in pr.labels else pr.label)(AUTOFIX),
            lambda: (pr.unlabel if "triage" in pr.labels else pr.label)("triage"),
        ]
        for act in self.chance.choices(acts, k=self.chance.randint(0, self.longest_flurry)):
            act()

    def _lag(self):
        """A push or a new title that reads do not show yet, or a commit that takes no check yet."""
        if not self.pulls or (pr := self.pulls[-1]).state != "open":
            return
        self.serial += 1
        self.counts["lags"] += 1
        seconds, kind = self.chance.randint(1, 10), self.chance.choice(["title", "head", "commit"])
        if kind != "commit":
            pr.lag(seconds)
        if kind == "title":
            pr.edit(title=self.chance.choice(TITLES).format(self.serial))
            return
        pr.push({f"{self.serial}.txt": "fine\n"})
        if kind == "commit":
            self.repo.unseen_commits[pr.head_sha] = self.warden.clock() + seconds

    def _write(self, pr, sentence):
        # GitHub has no conditional edit: text that no read shows and no event told of is not safe.
        pr.stale = (0, None)
        self.sentences[pr.number].append(sentence)
        pr.edit(body=f"{pr.body}\n\n{sentence}")

    def _revert(self, pr):
        if previous := re.findall(r"title from `(.*?)`", pr.check().summary if pr.check() else ""):
            pr.edit(title=previous[-1])

    def _network(self):
        sent = self.github.take_deliveries()
        self.counts["events"] += len(sent)
        self.in_transit += [it for it in sent for _ in range(self.chance.choice([0, 1, 1, 1, 2]))]
        self.chance.shuffle(self.in_transit)
        late = self.chance.randint(0, len(self.in_transit) // 3)
        self.warden.deliver(self.in_transit[late:])
        del self.in_transit[late:]

    def _work(self):
        outcome = self.warden.work(*self.chance.sample(self.warden.steps, len(self.warden.steps)))
        self.counts["github_timeouts"] += bool(outcome and "Timeout" in outcome.error)

    def _pass_time(self):
        self.warden.clock.advance(self.chance.choice([2, 10, 70]))

    def _fault(self):
        method, path = self.chance.choice(
            [
                *(("POST", it) for it in ("/reviews", "/check-runs", "/comments")),
                ("PATCH", "/pulls"),
                ("*", "/repos/"),
                ("POST", "/graphql"),
            ]
        )
        status = self.chance.choice([502, None, 429])
        self.github.fail(
            method, path, status, after_effect=status != 429 and self.chance.random() < 0.7
        )

    def _stall(self):
        """A worker freezes past its lease, while a person acts and another worker takes over."""

        def meanwhile():
            self.warden.clock.advance(61)
            self._person()
            self._network()
            self.warden.work()

        reads = [("POST", "/graphql"), ("GET", "/check-runs"), ("GET", r"/pulls/\d+$")]
        self.github.before(*self.chance.choice([*reads, ("GET", "/comments")]), meanwhile)

    def _interrupt(self):
        """While a model thinks, people push or close, and another worker validates that."""
        self.counts["interruptions"] += 1
        for pr in (it for it in self.pulls[-3:] if it.state == "open"):
            self.serial += 1
            push = partial(pr.push, {f"{self.serial}.txt": "fine\n"})
            self.chance.choice([push, push, pr.rebase, pr.close])()
        self.warden.settle("validate")

    def _lose_database(self):
        self.counts["lost_databases"] += 1
        self.warden.lose_database()

    def _pause_or_resume(self):
        pauses = self.warden.store.pauses
        if not pauses.resume("*", "dana"):
            self.counts["pauses"] += 1
            pauses.pause(Pause(pattern="*", by="dana", reason="", at=self.warden.clock()))

    def _answer(self, turn):
        if self.has_incidents and self.warden.store.pauses.all():
            self.counts["paid_while_paused"] += 1
        elif self.has_incidents and self.has_faults and self.chance.random() < 0.1:
            self._pause_or_resume()
        if self.has_faults and self.chance.random() < 0.1:
            return self.chance.choice([Refuse(429), Drop()])
        self.counts["model_replies"] += 1
        if self.has_slow_peers and self.has_faults and self.counts["model_replies"] % 6 == 1:
            return self.slow_peers.drip(Call("final_result"))  # Served, so it must be charged.
        if is_question(turn):
            self.counts["answers"] += 1
            self.answers_bought[re.findall(r"why is (\d+)", turn.prompt)[-1]] += 1
            return Call("final_result", answer="It is needed.")
        bugs = [] if turn.results else re.findall(r"\+BUG (\d+)", turn.prompt)
        # A reply with findings is followed by another request, which can then be cancelled.
        if (
            self.has_interruptions
            and self.has_faults
            and self.chance.random() < 0.2 + bool(bugs) / 2
        ):
            self._interrupt()
        if "report_finding" not in turn.tools:
            return proposing()(turn)
        reports = [finding(path=f"{it}.txt", line=1, quote=f"BUG {it}") for it in bugs]
        return reports or Call("final_result")
