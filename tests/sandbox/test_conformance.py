"""What every back end promises.

A probe aims only at what its test has set up, and stops by itself a little past the limit. So a
missing limit fails the test, and not the machine.
"""

import os
import secrets
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from controller.sandbox.run import (
    MAX_OUTPUT_BYTES,
    MAX_PRINTED_BYTES,
    MAX_RETURNED_BYTES,
    Ending,
    Limit,
    Run,
)
from tests.harness.process import eventually
from tests.harness.sandbox import archive


def ended(result):
    return result.ending, result.status, result.output


def test_the_command_runs_in_the_tree_with_the_files_laid_over_it(run):
    tree = {
        "bin/show": '#!/bin/sh\ncat "$@"\n',
        "kept": "1",
        "replaced": "old",
        "link": Path("kept"),
        "-a name é": "4",
    }
    files = {"replaced": b"2", "new/deep/file": b"3"}
    result = run("bin/show link replaced new/deep/file ./-a*", tree, files=files)
    assert ended(result) == (Ending.EXITED, 0, "1234")


def test_a_failure_gives_its_status_and_both_streams_in_order(run):
    result = run(r"cat; echo out; echo err >&2; printf '\377\000\n'; exit 1")
    assert ended(result) == (Ending.EXITED, 1, "out\nerr\n\ufffd\0\n")


@pytest.mark.parametrize(
    ("command", "ending"),
    [
        ("no-such-program", Ending.NO_COMMAND),
        ("./README", Ending.NO_COMMAND),
        ("kill -KILL $$", Ending.KILLED),
        ("sh -c 'kill -SEGV $$'; exit $?", Ending.KILLED),
    ],
)
def test_a_missing_command_or_a_signal_is_not_a_failing_test(run, command, ending):
    result = run(command)
    assert (result.ending, result.status) == (ending, None)
    assert result.problem


@pytest.mark.parametrize("content", [None, b"not an archive" * 100])
def test_a_tree_that_cannot_be_unpacked_is_a_fault(back_end, tmp_path, content):
    tree = tmp_path / "tree.tar"
    if content:
        tree.write_bytes(content)
    result = back_end.make().run(Run(tree, "echo started", 60, image=back_end.image))
    assert (result.ending, result.status) == (Ending.FAULT, None)
    assert result.problem
    assert "started" not in result.output


def test_the_ordinary_files_that_were_asked_for_come_back_as_the_command_left_them(run):
    tree = dict.fromkeys(["src/edited", "-it's é", "gone", "link", "folder", "huge", "other"], "1")
    command = rf"""
        printf '\377\000' >>src/edited; echo 2 >other; echo 3 >new
        rm gone link folder; ln -s other link; mkdir folder; echo 4 >folder/inside
        head -c {MAX_RETURNED_BYTES + 1} /dev/zero >huge
        echo "it's done"; cd /; exit 3
    """
    result = run(command, tree, returns=tree.keys() - {"other"})
    assert ended(result) == (Ending.EXITED, 3, "it's done\n")
    assert result.files == {"src/edited": b"1\xff\0", "-it's é": b"1"}


@pytest.mark.parametrize(
    ("command", "ending"), [("no-such-program", Ending.NO_COMMAND), ("kill -9 $$", Ending.KILLED)]
)
def test_no_file_comes_back_from_a_command_that_did_not_exit(run, command, ending):
    result = run(command, returns=["README"])
    assert (result.ending, result.files) == (ending, {})


def test_runs_share_nothing(back_end, tmp_path):
    sandbox, tree = back_end.make(concurrent_runs=2), archive(tmp_path / "tree.tar", {"seen": ""})

    def run(name):
        command = f'for f in seen "${{TMPDIR:-/tmp}}/seen"; do echo {name} >>$f; cat $f; done'
        return sandbox.run(Run(tree, command, 60, image=back_end.image)).output

    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(run, "abc")) == ["a\na\n", "b\nb\n", "c\nc\n"]


def test_our_loopback_server_is_out_of_reach_but_its_own_is_not(probe):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = server.getsockname()
        socket.create_connection(address).close()
        server.accept()[0].close()
        result = probe(f"""
            import socket
            try:
                socket.create_connection({address}, timeout=2)
            except OSError:
                print("unreachable")
            with socket.create_server(("127.0.0.1", 0)) as own:
                socket.create_connection(("localhost", own.getsockname()[1]), timeout=2)
        """)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert ended(result) == (Ending.EXITED, 0, "unreachable\n")


def test_the_controllers_environment_and_files_cannot_be_read(run, monkeypatch, tmp_path):
    secret, file = secrets.token_hex(), tmp_path / "key.pem"
    monkeypatch.setenv("GITHUB_TOKEN", secret)
    file.write_text(secret)
    result = run(f"env; cat /proc/1/environ {file} link; echo end", {"link": file})
    assert "PATH=" in result.output
    assert result.output.endswith("end\n")
    assert secret not in result.output


def test_it_has_no_privileges(probe):
    result = probe("""
        import os
        status = dict(line.split(":", 1) for line in open("/proc/self/status"))
        print(os.getuid() != 0, int(status["CapEff"], 16), int(status["NoNewPrivs"]))
        print([bool(os.statvfs(it).f_flag & os.ST_RDONLY) for it in ("/", "/usr", "/etc")])
    """)
    assert result.output == "True 0 1\n[True, True, True]\n"


def test_nothing_is_written_outside_the_sandbox(run, tmp_path):
    ours = tmp_path / "ours"
    ours.mkdir()
    (ours / "file").write_text("ours")
    tree = {"folder": ours, "file": ours / "file"}
    result = run(f"echo x | tee {ours}/new folder/new file inside; cat inside", tree)
    assert (result.status, result.output[-2:]) == (0, "x\n")
    run("true", tree, files={"folder/new": b"x", "file": b"x"})
    assert {it.name: it.read_text() for it in ours.iterdir()} == {"file": "ours"}


@pytest.mark.parametrize("folder", [".", "/tmp"])
def test_the_disk_is_limited(probe, enforced, folder):
    enforced(Limit.DISK)
    source = f"""
        for number in range(12):
            with open(f"{folder}/{{number}}", "wb") as file:
                file.write(bytes(1_000_000))
            print(number + 1)
    """
    result = probe(source, disk_megabytes=8)
    assert result.status != 0
    assert "4" in result.output.split("\n")
    assert "9" not in result.output.split("\n")


def test_processes_are_limited(probe, enforced):
    enforced(Limit.PROCESSES)
    source = """
        import os, time
        try:
            for started in range(24):
                if os.fork() == 0:
                    time.sleep(5)
                    os._exit(0)
        except BlockingIOError:
            pass
        print(started)
    """
    assert 8 <= int(probe(source, processes=16).output) < 16


def test_memory_is_limited(probe, enforced):
    enforced(Limit.PROCESS_MEMORY, Limit.TOTAL_MEMORY)
    source = """
        for megabytes in (20, 80):
            print(len(b"x" * megabytes * 1_000_000))
    """
    result = probe(source, memory_megabytes=64)
    assert result.status != 0
    assert "80000000" not in result.output
    assert "20000000" in result.output or result.ending is Ending.KILLED


def test_long_output_keeps_its_start_and_its_end(run):
    result = run("echo first; seq 100000; echo last")
    lines = result.output.splitlines()
    assert (result.status, lines[0], lines[-1]) == (0, "first", "last")
    assert "bytes left out" in result.output
    assert len(result.output) < MAX_OUTPUT_BYTES + 100


def test_endless_output_is_cut_off(run):
    result = run(f"yes | head -c {MAX_PRINTED_BYTES + 2_000_000}")
    assert (result.ending, result.status) == (Ending.KILLED, None)
    assert len(result.output) < MAX_OUTPUT_BYTES + 100


def survivors(name):
    """This machine's processes with that argument, which include a local node's."""
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [file.parent] * (name.encode() in file.read_bytes())
        except OSError:  # It has just ended.
            continue
    return found


@pytest.mark.parametrize(("last", "ending"), [("wait", Ending.TIMED_OUT), (":", Ending.EXITED)])
def test_nothing_outlives_the_run(run, last, ending):
    name = f"8.{os.getpid()}{secrets.randbelow(10**9)}"  # Seconds, and a name to look for.
    command = f"trap '' TERM HUP; setsid sleep {name} >/dev/null 2>&1 & echo started; {last}"
    result = run(command, timeout=1.5 if last == "wait" else 60)
    assert (result.ending, result.output) == (ending, "started\n")
    eventually(lambda: not survivors(name), seconds=5)
