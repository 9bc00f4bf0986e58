"""The repository's own CI in the simulation, and what our check must say of it in the end."""

from tests.harness.red_jobs import failing_test, lint_error, network_error
from tests.standins.github import Job

CHECK = "pullwarden/ci"


class SimulatedCi:
    def __init__(self, chance, repo):
        self.chance, self.repo = chance, repo
        self.runs = {}  # By commit.
        repo.hub.grant_ci()
        repo.workflow_run("main", {"lint": "success", "test": failing_test("test_old")})

    def move(self, pr):
        """Start the head's run, end one of its jobs, or run one again."""
        run = self.runs.get(pr.head_sha)
        if run is None:
            jobs = {name: self._ending(pr, name, None) for name in ("lint", "test")}
            self.runs[pr.head_sha] = self.repo.workflow_run(pr, jobs)
        elif running := [name for name, job in run.jobs.items() if job.conclusion is None]:
            run.finish({running[0]: self._ending(pr, running[0])})
        else:
            name = self.chance.choice(list(run.jobs))
            run.rerun({name: self._ending(pr, name, None)})

    def check(self, pr):
        """Returns whether there was a failure to explain."""
        ours = [it for it in self.repo.runs if it.name == CHECK]
        assert {it.conclusion for it in ours} <= {"neutral"}, "the CI check is not neutral"
        assert all(len(it.annotations) <= 1 for it in ours), "an annotation was doubled"
        run, check = self.runs.get(pr.head_sha), pr.check(CHECK)
        failed = {it.name for it in run.all_jobs if it.conclusion == "failure"} if run else ()
        assert bool(check) == bool(failed), f"{pr} has a CI check only if a job has failed"
        if not failed:
            return False
        endings = {run.jobs[name].conclusion for name in failed}
        assert ("passed on a re-run" in check.title) == (endings == {"success"}), f"{pr} is stale"
        is_running = run.status != "completed"
        assert ("had not finished" in check.summary) == is_running, f"{pr} is stale"
        for job in (it for it in run.jobs.values() if it.conclusion == "failure"):
            assert f"/job/{job.id})" in check.summary, f"{job.name} is left out on {pr}"
        return True

    def _ending(self, pr, name, *others):
        if name == "lint":
            failures = [lint_error(next(iter(pr.diff())), 1), network_error()]
        else:
            failures = [failing_test("test_old"), failing_test("test_new")]
        return self.chance.choice([Job("success"), *failures, *map(Job, others)])
