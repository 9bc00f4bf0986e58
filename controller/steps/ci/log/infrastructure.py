"""Whether the machine or the network failed, and not the code. In doubt, the answer is no."""

import re
from enum import StrEnum

from controller.steps.ci.log.diagnosis import Diagnosis, Evidence
from controller.steps.ci.log.signals import Kind
from controller.steps.ci.log.transcript import Transcript


class Reason(StrEnum):
    NETWORK = "network"
    RUNNER_LOST = "runner_lost"
    DISK_FULL = "disk_full"
    OUT_OF_MEMORY = "out_of_memory"


_RUNNER_LOST = re.compile(r"(?i)received a shutdown signal|lost communication with the server")
_SIGNS = {
    Reason.DISK_FULL: re.compile(r"(?i)no space left on device|\bENOSPC\b(?!.*watch)|not enough space on"),
    Reason.OUT_OF_MEMORY: re.compile(
        r"(?i)\bout of memory\b|cannot allocate memory|\bOOMKilled\b|\bOutOfMemoryError|^MemoryError"
    ),
    Reason.NETWORK: re.compile(
        r"""(?ix) could\ not\ resolve\ host | temporary\ failure\ (?:in\ name|resolving)
        | \b(?:EAI_AGAIN|ETIMEDOUT|ECONNRESET)\b | connection\ (?:reset|timed\ out) | read\ timed\ out
        | tls\ handshake\ timeout | i/o\ timeout | network\ is\ unreachable | bad\ gateway
        | service\ unavailable | gateway\ time-?out | too\ ?many\ ?requests | rate\ limit\ exceeded
        | (?:returned\ error|http(?:/[\d.]+)?|status(?:\ code)?|response|too\ many):?\ (?:50[234]|429)\b"""
    ),
}
_OWN_MACHINE = re.compile(r"localhost|127\.0\.0\.1|\[::1\]|0\.0\.0\.0")
_ASSERTS = re.compile(r"(?i)assert|expect")


def infrastructure(step: Transcript, diagnosis: Diagnosis) -> tuple[Reason, str] | None:
    verdicts = [step.lines[at].body for at in step.of_kind(Kind.VERDICT)]
    for verdict in verdicts:
        if _RUNNER_LOST.search(verdict):
            return Reason.RUNNER_LOST, verdict
    # Tests and compilers quote all sorts of messages, and their failure is the code's anyway.
    if diagnosis.evidence is Evidence.LOCATED:
        return None
    if any(it.endswith("exit code 137.") for it in verdicts):  # SIGKILL, which the kernel sends.
        for line in step.lines[-5:]:
            if re.search(r"\bKilled\b", line.body):
                return Reason.OUT_OF_MEMORY, line.body
    # Only the headline's own report counts: an earlier error may have been retried with success.
    start = diagnosis.key_lines[0] if diagnosis.key_lines else len(step.lines)
    errors = [it.body for it in step.lines[start:] if it.kind is Kind.ERROR]
    report = [it.body for it in step.lines[start : start + 1]] + errors
    if any(map(_ASSERTS.match, report)):
        return None
    for text in (*verdicts, *errors[-2:], *(report[:1] if len(errors) <= 3 else ())):
        for reason, sign in _SIGNS.items():
            if sign.search(text) and not (reason is Reason.NETWORK and _OWN_MACHINE.search(text)):
                return reason, text
    return None
