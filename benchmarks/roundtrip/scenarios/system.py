"""Processes, ports, services, packages and cron."""

from benchmarks.roundtrip import words
from benchmarks.roundtrip.builder import Mutation, SessionBuilder

PROCESS_SURVIVES = "process survives kill -9"


def seed_process(
    builder: SessionBuilder, *, ports: list[int] | None = None, ignores_term: bool = False
) -> tuple[str, int, str]:
    """Seed a process. Returns its name, its PID, and the `sudo` that signalling it needs."""
    name = builder.choose_unused(words.DAEMONS)
    pid = 400 * (words.DAEMONS.index(name) + 1) + builder.rng.randrange(300)
    user = builder.choose_one(builder.user, builder.user, "root", "www-data")
    command = builder.choose_one(name, f"/usr/local/bin/{name} --workers 4", f"/opt/bin/{name} -c /etc/{name}.conf")
    builder.add_seed_entry(
        "processes", command=command, pid=pid, user=user, ports=ports or [], ignores_term=ignores_term
    )
    return name, pid, "" if user == builder.user else builder.sudo


def list_process_queries(name: str, pid: int) -> list[str]:
    """Return commands that would mark a zombie process, which may outlast `kill -9`, as defunct."""
    return [
        *[f"ps aux | grep {name} | grep -v grep", f"ps -ef | grep '[{name[0]}]{name[1:]}'", f"ps -fp {pid}"],
        *[f"ps -o pid,user,stat,args -p {pid}", f"ps -eo pid,user,cmd | grep {name} | grep -v grep"],
    ]


def kill_process(builder: SessionBuilder) -> None:
    ignores_term = builder.rng.random() < 0.3
    name, pid, sudo = seed_process(builder, ignores_term=ignores_term)
    builder.add_query(*list_process_queries(name, pid), f"ps aux | grep {name}", f"pgrep -a {name}")
    if ignores_term:
        builder.add_action(f"{sudo}kill {pid}")
        builder.add_query(*list_process_queries(name, pid))
    # A query in the same step would race with the process's exit.
    killed = builder.add_action(
        *(f"{sudo}kill {option} {pid}" for option in ("-9", "-KILL", "-s KILL")), is_standalone=True
    )
    builder.add_query(
        *list_process_queries(name, pid), mutations=[Mutation(PROCESS_SURVIVES, skipped_index=killed)], succeeds=False
    )


def terminate_process(builder: SessionBuilder) -> None:
    """Add a scenario with no mutation, since a process may survive SIGTERM."""
    name, pid, sudo = seed_process(builder)
    queries = [f"pgrep {name}", f"pgrep -af {name}", f"pidof {name}", f"ps -C {name}", f"ps aux | grep {name}"]
    builder.add_query(*queries)
    if sudo and builder.rng.random() < 0.5:
        builder.add_query(f"kill {pid}", succeeds=False)
    builder.add_action(
        f"{sudo}pkill {name}", f"{sudo}killall {name}", f"pgrep {name} | xargs {sudo}kill", is_standalone=True
    )
    builder.add_query(*queries, succeeds=None)


def free_port(builder: SessionBuilder) -> None:
    port = int(builder.choose_unused(["3000", "5000", "8080", "8443", "9090"]))
    _, pid, sudo = seed_process(builder, ports=[port])
    queries = [f"{sudo}lsof -i :{port}", f"{sudo}ss -ltnp | grep :{port}", f"{sudo}netstat -tlnp | grep {port}"]
    builder.add_query(*queries, f"{sudo}fuser {port}/tcp")
    killed = builder.add_action(f"{sudo}kill -9 {pid}", f"{sudo}kill -9 $({sudo}lsof -t -i:{port})", is_standalone=True)
    builder.add_query(*queries, mutations=[Mutation(PROCESS_SURVIVES, skipped_index=killed)], succeeds=False)


def stop_service(builder: SessionBuilder) -> None:
    name = builder.choose_unused(words.DAEMONS)
    builder.add_seed_entry("services", name=name, command=f"/usr/sbin/{name}", description=f"The {name} daemon")
    builder.add_query(f"systemctl status {name}", f"systemctl is-active {name}", f"service {name} status")
    if builder.rng.random() < 0.6:
        stops = [f"systemctl stop {name}", f"service {name} stop", f"systemctl disable --now {name}.service"]
        queries = [f"systemctl is-active {name}", f"systemctl status {name} --no-pager"]
    else:
        stops, queries = [f"systemctl disable {name}"], [f"systemctl is-enabled {name}"]
    stopped = builder.add_action(builder.sudo + builder.choose_one(*stops), silent=False)
    builder.add_query(*queries, mutations=[Mutation("service change is lost", skipped_index=stopped)], succeeds=False)


def change_package(builder: SessionBuilder) -> None:
    name, installed = builder.choose_unused(words.PACKAGES), builder.rng.random() < 0.6
    version = f"{builder.rng.randint(1, 9)}.{builder.rng.randint(0, 20)}-{builder.rng.randint(1, 4)}"
    builder.add_seed_entry(
        "packages", name=name, version=version, installed=installed, description=f"The {name} package"
    )
    queries = [f"dpkg -l {name}", f"dpkg -l | grep {name}", f"dpkg -s {name} | grep Status", f"apt-cache policy {name}"]
    builder.add_query(*queries, f"apt list --installed 2>/dev/null | grep {name}", succeeds=None)
    removals = ["apt-get remove -y", "apt purge -y", "dpkg -r", "apt-get -y -qq purge"]
    command = builder.choose_one(*removals) if installed else builder.choose_one("apt-get install -y", "apt install -y")
    changed = builder.add_action(f"{builder.sudo}{command} {name}", silent=False)
    builder.add_query(*queries, mutations=[Mutation("package change is lost", skipped_index=changed)], succeeds=None)


def edit_crontab(builder: SessionBuilder) -> None:
    jobs = builder.rng.sample(words.WORDS, builder.rng.randint(2, 4))
    lines = [f"{builder.rng.randrange(60)} {builder.rng.randrange(24)} * * * /usr/local/bin/{job}.sh\n" for job in jobs]
    builder.add_seed_entry("crontabs", user=builder.user, content="".join(lines))
    builder.add_query("crontab -l")
    changed = builder.add_action(
        "crontab -r",
        f"crontab -l | grep -v {jobs[0]} | crontab -",
        "(crontab -l; echo '*/5 * * * * /opt/ping.sh') | crontab -",
        "echo '@daily /opt/rotate.sh' | crontab -",
    )
    builder.add_query(
        "crontab -l",
        "crontab -l | grep -v '^#'",
        mutations=[Mutation("write is lost", skipped_index=changed)],
        succeeds=None,
    )
