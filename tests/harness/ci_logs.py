"""Short made-up logs, framed as GitHub's runner frames them."""

from controller.steps.ci.log.excerpt import excerpt


def step(script, *output, status=1, env=()):
    return [
        f"##[group]Run {script.splitlines()[0]}",
        *(f"\x1b[36;1m{line}\x1b[0m" for line in script.splitlines()),
        "shell: /usr/bin/bash -e {0}",
        *(["env:", *(f"  {it}" for it in env)] if env else []),
        "##[endgroup]",
        *output,
        *([f"##[error]Process completed with exit code {status}."] if status else []),
    ]


def action(name, *output, inputs=("quiet: false",)):
    return [f"##[group]Run {name}", "with:", *(f"  {it}" for it in inputs), "##[endgroup]", *output]


def log(*steps, job="test"):
    opening = f"Complete job name: {job}" if job else "Prepare workflow directory"
    lines = [opening, *(line for it in steps for line in it), "Post job cleanup."]
    text = "\n".join(lines).split("\n")
    return "".join(f"2026-01-01T00:00:00.0000000Z {line}\n" for line in text).encode()


def of(*steps, known=()):
    return excerpt([log(*steps)], known)
