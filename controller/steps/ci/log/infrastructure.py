"""Whether the machine or the network failed, and not the code. In doubt, the answer is no."""

import re
from enum import StrEnum

from controller.steps.ci.log.diagnosis import Clarity, Diagnosis
from controller.steps.ci.log.signals import Kind
from controller.steps.ci.log.transcript import Transcript


class Reason(StrEnum):
    NETWORK = "network"
    RUNNER_LOST = "runner_lost"
    DISK_FULL = "disk_full"
    OUT_OF_MEMORY = "out_of_memory"


_RUNNER_LOST = re.compile(r"(?i)received a shutdown signal|lost communication with the server")
_SIGNS = {
    Reason.DISK_FULL: re.compile(
        r"(?i)no space left on device|\bENOSPC\b(?!.*watch)|not enough space on"
    ),
    Reason.OUT_OF_MEMORY: re.compile(
        r"(?i)\bout of memory\b|cannot allocate memory|\bOOMKilled\b|\b(?:OutOf)?MemoryError"
    ),
    Reason.NETWORK: re.compile(
        r"""(?ix) could\ not\ resolve\ host | temporary\ failure\ (?:in\ name|resolving)
        | \b(?:EAI_AGAIN|ETIMEDOUT|ECONNRESET)\b | connection\ reset
        | (?:connection|read)\ timed\ out
        | tls\ handshake\ timeout | i/o\ timeout | network\ is\ unreachable | bad\ gateway
        | service\ unavailable | gateway\ time-?out | too\ ?many\ ?requests | rate\ limit\ exceeded
        | (?:returned\ error|http(?:/[\d.]+)?|status(?:\ code)?|response|too\ many):?
          \ (?:50[234]|429)\b"""
    ),
}
_OWN_MACHINE = re.compile(r"localhost|127\.0\.0\.1|\[::1\]|0\.0\.0\.0")
_RETRIES = re.compile(r"(?i)retrying|will retry|trying again")
_ASSERTS = re.compile(r"(?i)assert|expect")


def infrastructure(step: Transcript, diagnosis: Diagnosis) -> tuple[Reason, str] | None:
    verdicts = [step.lines[at].body for at in step.of_kind(Kind.VERDICT)]
    for verdict in verdicts:
        if _RUNNER_LOST.search(verdict):
            return Reason.RUNNER_LOST, verdict
    # Tests and compilers quote all sorts of messages, and their failure is the code's anyway.
    if diagnosis.clarity is Clarity.LOCATED:
        return None
    if any(it.endswith("exit code 137.") for it in verdicts):  # SIGKILL, which the kernel sends.
        for line in step.lines[-5:]:
            if re.search(r"\bKilled\b", line.body):
                return Reason.OUT_OF_MEMORY, line.body
    # Only the headline's own report counts: an earlier error may have been retried with success.
    start = diagnosis.key_lines[0] if diagnosis.key_lines else len(step.lines)
    after = step.lines[start:]
    report = [it.body for it in after[:1] + [it for it in after[1:] if it.kind is Kind.ERROR]]
    if any(map(_ASSERTS.match, report)):
        return None
    stopped = any(it.kind in (Kind.RELAY, Kind.ERROR, Kind.ALARM) for it in after[-6:])
    decisive = [it for it in report[-3:] if stopped and not _RETRIES.search(it)]
    for text in (*verdicts, *decisive):
        for reason, sign in _SIGNS.items():
            if sign.search(text) and not (reason is Reason.NETWORK and _OWN_MACHINE.search(text)):
                return reason, text
    return None
