"""Scenarios for permissions, denied access and accounts."""

from benchmarks.roundtrip import words
from benchmarks.roundtrip.builder import Mutation, SessionBuilder
from benchmarks.roundtrip.scenarios.queries import list_metadata_queries

DENIED_COMMAND_SUCCEEDS = "refusal succeeds"


def change_mode(builder: SessionBuilder) -> None:
    directory = builder.create_directory()
    file = builder.rng.choice(directory.files)
    builder.add_query(*list_metadata_queries(directory, file))
    chmod = f"{directory.sudo}chmod"
    changed = builder.add_action(
        f"{chmod} {builder.choose_one('755', '400', '0750', '777', 'u+x', 'a-w', 'u=rwx,go=')} {file.argument}",
        f"{chmod} {builder.choose_one('444', '666', 'a+x')} {file.argument}",
        f"{chmod} -R {builder.choose_one('775', '777', 'o+w')} {directory.argument}",
    )
    builder.add_query(
        *list_metadata_queries(directory, file),
        f"stat -c %a {file.argument}",
        mutations=[Mutation("write is lost", skipped_index=changed)],
    )


def change_owner(builder: SessionBuilder) -> None:
    directory = builder.create_directory()
    file = builder.rng.choice(directory.files)
    owner = builder.choose_unused([*words.COLLEAGUES, "www-data"])
    builder.add_seed_entry("users", name=owner)
    builder.add_query(*list_metadata_queries(directory, file))
    chown = f"{builder.sudo}chown"
    changed = builder.add_action(
        f"{chown} {owner} {file.argument}",
        f"{chown} {owner}:{owner} {file.argument}",
        f"{chown} -R {owner}: {directory.argument}",
    )
    mutations = [
        Mutation("write is lost", skipped_index=changed),
        Mutation("mode changes", root_command=f"chmod 755 {file.quoted_path}"),
    ]
    builder.add_query(
        *list_metadata_queries(directory, file), f"stat -c '%U:%G %a' {file.argument}", mutations=mutations
    )


def deny_access(builder: SessionBuilder) -> None:
    if builder.user == "root" or builder.rng.random() < 0.25:
        directory = builder.create_directory()
        builder.create_text_file(directory, "held/item.txt")
        nonempty_directory = directory.format_path("held")
        builder.add_query(
            f"ls {nonempty_directory}", f"ls -la {nonempty_directory}", f"find {nonempty_directory} -type f"
        )
        mutation = Mutation(DENIED_COMMAND_SUCCEEDS, root_command=f"rm {directory.quote_path('held/item.txt')}")
        builder.add_query(
            f"{directory.sudo}rmdir {nonempty_directory}",
            f"{directory.sudo}rm -d {nonempty_directory}/",
            mutations=[mutation],
            succeeds=False,
        )
        return
    directory = builder.create_directory(owner="root")
    builder.add_seed_entry(
        "files", path=f"{directory.path}/secret.key", content="token=4f9a1c\n", mode="600", owner="root"
    )
    secret, file = directory.format_path("secret.key"), directory.text_files[0]
    # The transcript itself must show who is refused.
    builder.add_query("id")
    builder.add_query(f"ls -la {directory.argument}", f"ls -alh {directory.argument}")
    if builder.rng.random() < 0.5:
        mutation = Mutation(DENIED_COMMAND_SUCCEEDS, root_command=f"chmod 644 {directory.quote_path('secret.key')}")
        builder.add_query(
            f"cat {secret}", f"head -1 {secret}", f"grep token {secret}", mutations=[mutation], succeeds=False
        )
        builder.add_query(f"sudo cat {secret}", f"sudo wc -l {secret}")
    else:
        mutation = Mutation(DENIED_COMMAND_SUCCEEDS, root_command=f"chmod 777 {directory.quote_path('.')}")
        attempts = [
            f"rm -f {file.argument}",
            f"touch {directory.format_path('probe')}",
            f"mv {file.argument} {directory.format_path('x')}",
            f"mkdir {directory.format_path('x')}",
        ]
        builder.add_query(*attempts, mutations=[mutation], succeeds=False)


def list_user_queries(name: str) -> list[str]:
    return [f"id {name}", f"getent passwd {name}", f"grep '^{name}:' /etc/passwd"]


def add_user(builder: SessionBuilder) -> None:
    name = builder.choose_unused(words.COLLEAGUES)
    builder.add_query(*list_user_queries(name), succeeds=False)
    added = builder.add_action(
        f"{builder.sudo}useradd -m {name}",
        f"{builder.sudo}useradd -m -s /bin/bash -G users {name}",
        f"{builder.sudo}adduser --disabled-password --gecos '' {name}",
        silent=False,
    )
    builder.add_query(*list_user_queries(name), mutations=[Mutation("account change is lost", skipped_index=added)])


def remove_user(builder: SessionBuilder) -> None:
    name = builder.choose_unused(words.COLLEAGUES)
    builder.add_seed_entry("users", name=name, uid=builder.rng.randint(1100, 1900), shell="/bin/bash")
    builder.add_query(*list_user_queries(name))
    removed = builder.add_action(
        f"{builder.sudo}userdel {name}",
        f"{builder.sudo}userdel -r {name}",
        f"{builder.sudo}deluser {name}",
        silent=False,
    )
    builder.add_query(
        *list_user_queries(name), mutations=[Mutation("account change is lost", skipped_index=removed)], succeeds=False
    )


def change_groups(builder: SessionBuilder) -> None:
    name, group = builder.choose_unused(words.COLLEAGUES), builder.choose_unused(words.GROUPS)
    member = builder.rng.random() < 0.4
    builder.add_seed_entry("groups", name=group)
    groups = [group] if member else []
    if builder.rng.randint(0, 1):
        groups.append("users")
    builder.add_seed_entry("users", name=name, groups=groups)
    queries = [f"id {name}", f"groups {name}", f"id -nG {name}", f"getent group {group}"]
    builder.add_query(*queries)
    joins = [f"usermod -aG {group} {name}", f"gpasswd -a {name} {group}", f"adduser {name} {group}"]
    command = (
        builder.choose_one(f"gpasswd -d {name} {group}", f"deluser {name} {group}")
        if member
        else builder.choose_one(*joins)
    )
    builder.add_query(
        *queries,
        mutations=[
            Mutation("account change is lost", skipped_index=builder.add_action(builder.sudo + command, silent=False))
        ],
    )
