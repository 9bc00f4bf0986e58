from tests.standins.github import Submodule, Symlink
from tests.standins.github.bare import BareRepository, git


def test_git_accepts_the_objects_that_the_stand_in_writes(tmp_path):
    bare = BareRepository(tmp_path / "r.git")
    files = {"a.txt": "1", "a/b/c": b"\0", "a0": Symlink("a"), "é": "2", "gone/x": "3", "f": "4"}
    first = bare.commit([], files | {"lib": Submodule("1" * 40)}, "First", "alice")
    head = bare.commit([first], {"gone/x": None, "f/g": "5", "absent/y": None}, "Second", "bob")
    bare.set_ref("refs/heads/main", head)

    git(bare.path, "fsck", "--strict")
    listed = [it.path for it in bare.entries(head, recursive=True)]
    assert listed == ["a.txt", "a", "a/b", "a/b/c", "a0", "f", "f/g", "lib", "é"]
    assert bare.since(first, head) == bare.log(f"{first}..{head}")


def test_repositories_share_answers_only_while_they_are_alike(tmp_path):
    one, other = (BareRepository(tmp_path / name) for name in "ab")
    for bare in (one, other):
        bare.set_ref("refs/heads/main", first := bare.commit([], {"a": "1"}, "First", "alice"))
        assert bare.resolve("main") == first
    other.set_ref("refs/heads/main", second := other.commit([first], {}, "Second", "alice"))
    assert (one.resolve("main"), other.resolve("main")) == (first, second)
