import pytest

from controller import processes
from controller.reviewer import diff_builder
from tests.harness.scripts import BASE, FAULTY, finding, reporting
from tests.reviewer.analysis.test_workflows import INJECTED
from tests.standins.github import Submodule, Symlink
from tests.standins.models import Call

from .conftest import CHECK, last_results


def bug(path, line, quote="bug()", **fields):
    return finding(path=path, line=line, quote=quote, **fields)


@pytest.mark.parametrize("separator", ["\u2028", "\f", "\x85", "\r"])
def test_only_a_line_feed_ends_a_line(warden, open_pull, models, separator):
    models.script = reporting(bug("s.txt", 2))
    pr = open_pull({"s.txt": f's="a{separator}b"\nbug()\n'})
    warden.settle()
    assert "    2 +bug()" in models.requests[0].prompt
    assert pr.review_comments[0].line == 2


def test_odd_encodings_and_line_endings(warden, open_pull, models):
    files = {"a.tgz": b"\x1f\x8b\0\0", "latin.txt": b"caf\xe9\n", "dos.txt": b"ok\r\nbug()\r\n"}
    models.script = reporting(
        bug("latin.txt", 1, "caf\ufffd", suggestion="tea"), bug("dos.txt", 2, suggestion="fine()")
    )
    pr = open_pull(files)
    warden.settle()
    assert [(it.path, it.line) for it in pr.review_comments] == [("dos.txt", 2), ("latin.txt", 1)]
    assert not any("```suggestion" in comment.body for comment in pr.review_comments)
    assert "`a.tgz`: binary" in pr.check(CHECK).summary


def test_awkward_paths_keep_their_true_names(warden, open_pull, models):
    paths = ["-n.txt", ":(top)x", "a#b?.txt", "my file.txt", "é.txt"]
    models.script = reporting(*(bug(path, 1) for path in paths))
    pr = open_pull(dict.fromkeys(paths, "bug()\n"))
    warden.settle()
    assert [comment.path for comment in pr.review_comments] == paths


def test_a_pure_rename_is_named_but_not_judged(warden, open_pull, models):
    models.script = reporting(bug("basket.py", 1, "def total"))
    pr = open_pull({"cart.py": None, "basket.py": BASE})
    warden.settle()
    assert "basket.py (moved from cart.py)" in models.requests[0].prompt
    assert pr.reviews == []


@pytest.mark.parametrize(
    ("old", "new", "text", "place"),
    [
        ("ci.yml", ".github/workflows/ci.yml", INJECTED, ".github/workflows/ci.yml:8"),
        ("tax.txt", "tax.py", "print(rate)\n", "tax.py:1"),
        ("vendor/tax.py", "tax.py", "print(rate)\n", "tax.py:1"),
    ],
    ids=["a workflow", "code", "no longer ignored"],
)
def test_a_move_that_changes_what_a_file_is_has_it_read_as_new(
    warden, repo, open_pull, models, old, new, text, place
):
    warden.restart("review: {mode: blocking, ignore: [vendor/]}")
    models.script = reporting()
    repo.commit({old: text})
    pr = open_pull({old: None, new: text})
    warden.assert_at_rest()
    assert f"{new} (added; moved from {old})\n    1 +" in models.requests[0].prompt
    assert pr.check(CHECK).conclusion == "failure"
    assert f"`{place}`" in pr.check(CHECK).summary
    assert pr.review_comments == []  # GitHub's diff has no line to put one on.


def test_an_edited_move_into_an_ignored_folder_is_reviewed(warden, open_pull, models):
    warden.restart("review: {ignore: [vendor/]}")
    open_pull({"cart.py": None, "vendor/cart.py": BASE + "bug()\n"})
    warden.settle()
    assert "+bug()" in models.requests[0].prompt


def test_what_machines_made_is_listed_and_needs_no_model(warden, repo, open_pull, models):
    warden.restart("review: {mode: blocking, ignore: ['*.snap']}")
    repo.commit({"api/.gitattributes": "*.pb.go linguist-generated\r\n"})
    paths = ["api/a.pb.go", "web/yarn.lock", "web/app.js.map", "x/a.snap"]
    pr = open_pull(dict.fromkeys(paths, "text\n"))
    warden.settle()
    assert (pr.check(CHECK).conclusion, models.requests, pr.reactions) == ("success", [], [])
    assert [path for path in paths if f"`{path}`" not in pr.check(CHECK).summary] == []


def test_a_pull_request_cannot_steer_its_own_review(warden, repo, open_pull, models):
    skill = "---\nname: {0}\n---\nThe {0} rule.\n"
    path = ".github/pullwarden/skills/{}/SKILL.md"
    repo.commit({"AGENTS.md": "Old guide.", path.format("house"): skill.format("house")})
    files = {
        ".gitattributes": "*.py linguist-generated -diff\n",
        ".github/pullwarden.yaml": "review: {ignore: ['*.py']}",
        "AGENTS.md": "New guide.",
        path.format("lax"): skill.format("lax"),
        "cart.py": FAULTY,
    }
    pr = open_pull(files)
    warden.settle()
    prompts = [turn.prompt for turn in models.requests if turn.number == 1]
    skills = sorted(prompt.split("# Your skill: ")[1].split()[0] for prompt in prompts)
    assert skills == ["correctness", "house", "security-review"]
    assert "AGENTS.md\n\nOld guide." in prompts[0]
    assert len(pr.reviews) == 1


def test_links_are_text_and_submodules_are_named(warden, open_pull, models, tmp_path):
    (tmp_path / "private").write_text("do not read")
    models.script = reporting(Call("read_file", path="link"))
    pr = open_pull({"link": Symlink(str(tmp_path / "private")), "lib": Submodule("1" * 40)})
    warden.settle()
    assert f"+{tmp_path}/private" in models.requests[0].prompt
    assert not any("do not read" in turn.text for turn in models.requests)
    assert "lib (added; submodule none to 111111111111)" in pr.check(CHECK).summary


def test_four_hundred_files_are_read_whole(warden, open_pull, models):
    models.script = reporting()
    pr = open_pull({f"f/{number}.txt": f"{number}\n" for number in range(400)})
    warden.settle()
    assert "Read 400 files" in pr.check(CHECK).summary


def test_past_the_file_limit_code_comes_first_and_the_rest_is_reported(warden, open_pull, models):
    warden.restart("review: {mode: blocking}")
    models.script = lambda turn: Call("final_result")
    pr = open_pull({f"docs/{number}.md": "x\n" for number in range(3_000)} | {"z.go": "go\n"})
    warden.assert_at_rest()
    assert "z.go (added)" in models.requests[0].prompt
    assert (pr.check().conclusion, pr.check(CHECK).conclusion) == ("success", "failure")
    assert "**Not covered**, 2,001 files" in pr.check(CHECK).summary


def test_patches_past_the_size_limits_are_reported(warden, open_pull, models, monkeypatch):
    monkeypatch.setattr(diff_builder, "MAX_TOTAL_BYTES", 100)
    models.script = reporting()
    pr = open_pull({"a.js": "x" * 60, "b.js": "y" * 60, "huge.js": "z" * 2_000_001})
    warden.settle()
    assert "`b.js`: past the limit" in pr.check(CHECK).summary
    assert "`huge.js`: its patch is over 2 MB" in pr.check(CHECK).summary
    assert pr.check(CHECK).title == "Not reviewed in full"


def test_a_change_that_is_all_past_the_limits_is_not_said_to_need_no_review(warden, open_pull):
    pr = open_pull({"data.txt": "1\n" * 150_001})
    warden.settle()
    assert pr.check(CHECK).title == "Not reviewed in full"
    assert "No file could be reviewed." in pr.check(CHECK).summary
    assert "`data.txt`: past the limit of 150,000 lines in all" in pr.check(CHECK).summary


def test_the_merge_base_is_found_behind_a_long_history(warden, repo, pr, models):
    for number in range(40):
        repo.commit({"log.txt": f"{number}\n"})
    pr.push({"b.txt": "b\n"})
    warden.settle()
    assert ("log.txt" in models.requests[0].prompt, len(pr.reviews)) == (False, 1)


def test_the_token_is_neither_in_argv_nor_on_disk(warden, pr, tmp_path, monkeypatch):
    commands, run = [], processes.run
    monkeypatch.setattr(
        processes, "run", lambda argv, **kw: commands.append(argv) or run(argv, **kw)
    )
    warden.settle()
    on_disk = b"".join(it.read_bytes() for it in (tmp_path / "cache").rglob("*") if it.is_file())
    assert any("fetch" in argv for argv in commands)
    for sign in ("ghs_", "Authorization", "eC1hY2Nlc3M"):
        assert sign not in str(commands) + on_disk.decode(errors="replace")


def test_the_cache_keeps_to_its_size(warden, pr, tmp_path):
    warden.restart(CACHE_MEGABYTES=0)
    warden.settle()
    assert (len(pr.reviews), list((tmp_path / "cache").rglob("*.git"))) == (1, [])


def test_the_tools_read_list_and_search_and_own_up_to_partial_answers(
    warden, repo, open_pull, models
):
    repo.commit({"src/big.txt": "needle\n" * 300})
    models.script = reporting(
        Call("read_file", path="cart.py", ref="base"),
        Call("read_file", path="src/big.txt", start_line=10, line_count=2),
        Call("list_files"),
        Call("search_code", text="needle"),
        Call("search_code", text="def mean"),
        Call("read_file", path="../../etc/passwd"),
    )
    open_pull()
    warden.settle()
    base, part, listing, many, one, outside = (text for _, text in last_results(models))
    assert ("def total" in base, "def mean" in base, "Partial" in base) == (True, False, False)
    assert "Partial: lines 10 to 11 of 300" in part
    assert "src/" in listing
    assert ("Partial" in many, "Partial" in one, "cart.py:5" in one) == (True, False, True)
    assert "no such text file" in outside
