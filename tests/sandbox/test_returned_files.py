"""The archive that comes back is the code's to write, so it may hold anything."""

from pathlib import Path

import pytest

from controller.sandbox.run import _FILES_FOLLOW, Run, output_for
from tests.harness.sandbox import archive


def read(packed):
    output = output_for(Run(Path(), "true", 1, returns=frozenset({"a", "b", "link"})))
    stream = b"printed" + _FILES_FOLLOW.encode() + packed
    for start in range(0, len(stream), 7):
        output.add(stream[start : start + 7])
    assert output.text() == "printed"
    return output.files()


@pytest.fixture
def packed(tmp_path):
    files = {"../a": "0", "/a": "0", "other": "0", "link": Path("a"), "a": "1", "b": "2" * 600}
    return archive(tmp_path / "returned.tar", files).read_bytes()


def test_only_ordinary_files_that_were_asked_for_are_taken(packed):
    assert read(packed) == {"a": b"1", "b": b"2" * 600}


def test_a_broken_archive_gives_no_part_of_a_file(packed):
    assert read(packed[: packed.index(b"2" * 600) + 300]) == {"a": b"1"}
    assert read(b"not an archive" * 100) == read(b"") == {}
