"""No program that we start, nor any that it starts, outlives its deadline or us."""

import os
import select
import subprocess
import sys

import pytest

from controller import processes

ENVIRONMENT = {"PATH": os.defpath}


@pytest.fixture
def family(tmp_path):
    """A program with a child. Both hold a pipe open, so its end shows that both are gone."""
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)

    class Family:
        command = ("/bin/sh", "-c", f"exec 3>{pipe}; sleep 60 & echo started >&3; wait")

        def hear(self):
            assert select.select([reader], [], [], 20)[0], "a process is still running"
            return os.read(reader, 100)

    yield Family()
    os.close(reader)


def test_a_program_gets_its_input_and_gives_its_output_and_status():
    command = ["/bin/sh", "-c", "cat; echo oops >&2; exit 3"]
    done = processes.run(command, seconds=60, env=ENVIRONMENT, given=b"x" * 300_000)
    assert (done.returncode, done.stdout, done.stderr) == (3, b"x" * 300_000, b"oops\n")


def test_the_deadline_ends_a_program_and_its_children(family):
    with pytest.raises(processes.TimedOut, match="sh took more than 1 seconds"):
        processes.run(family.command, seconds=1, env=ENVIRONMENT)
    assert [family.hear(), family.hear()] == [b"started\n", b""]


def test_a_deadline_ends_the_wait_for_a_program_that_is_talked_to(family):
    with processes.Process(family.command, env=ENVIRONMENT, stdout=subprocess.PIPE) as process:
        assert family.hear() == b"started\n"
        with process.deadline(0.01):
            assert family.hear() == b""


def test_programs_end_with_us_even_when_we_are_killed(family):
    script = (
        "import sys; from controller.processes import Process\n"
        "process = Process(sys.argv[1:]); print(flush=True); process.wait()"
    )
    command = [sys.executable, "-c", script, *family.command]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as us:
        assert us.stdout.readline()
        assert family.hear() == b"started\n"
        us.kill()
    assert family.hear() == b""
