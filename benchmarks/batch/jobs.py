"""Generates the benchmark's jobs, each with 20 files and 10 commands."""

from random import Random

from sim2real.schema.seed import Seed

DIRECTORIES = ["/srv/site", "/opt/reports", "/var/backups/app", "/data/exports", "/root/project"]
STEMS = ["notes", "orders", "access", "draft", "invoice", "backup", "config", "report", "export", "trace"]
WORDS = ["ok", "error", "warning", "paid", "open", "closed", "retry", "done"]


def generate_job(index):
    """Return job `index`. The baselines' containers are not isolated, so its commands touch only its own directory."""
    rng = Random(index)
    names = [f"{rng.choice(STEMS)}_{n:02}.{rng.choice(['txt', 'log', 'csv'])}" for n in range(20)]
    files = {name: "".join(f"{rng.choice(WORDS)} {n}\n" for n in range(rng.randint(1, 12))) for name in names}
    a, b, c, d, e, f, g, h = rng.sample(names, 8)
    candidates = [
        *[f"cat {a}", f"wc -l {b}", f"grep -c {rng.choice(WORDS)} {c} || true", f"head -n 3 {h}", f"rm {d}"],
        *[f"cp {e} {e}.bak", f"chmod 600 {f}", f"mkdir old && mv {g} old/", f"echo {index} >> {a}", f"stat -c %s {b}"],
    ]
    commands = ["ls -l", *rng.sample(candidates, 8), rng.choice(["ls", "find . -type f", "ls -la"])]
    return {"cwd": f"{rng.choice(DIRECTORIES)}{index}", "files": files, "commands": commands}


def record_trajectory(job, backend):
    """Run `job` in a sandbox, and return its transcript, from which replay must infer the files."""
    files = [{"path": f"{job['cwd']}/{name}", "content": content} for name, content in job["files"].items()]
    with backend.start() as sandbox:
        sandbox.seed(Seed.model_validate({"cwd": job["cwd"], "files": files}))
        executions = [(command, sandbox.run(command)) for command in job["commands"]]
    steps = [
        {"command": command, "output": execution.output, "exit_code": execution.exit_code}
        for command, execution in executions
    ]
    return {"user": "root", "cwd": job["cwd"], "steps": steps}
