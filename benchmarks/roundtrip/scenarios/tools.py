"""The web, git, archives, rsync, SQLite and scripts."""

from benchmarks.roundtrip import words
from benchmarks.roundtrip.builder import Mutation, SeededDirectory, SessionBuilder
from benchmarks.roundtrip.scenarios.queries import build_deletion_mutation, list_content_queries, list_name_queries


def download_file(builder: SessionBuilder) -> None:
    directory = builder.create_directory(owner=builder.user)
    url = f"{builder.choose_one('http', 'https')}://{builder.choose_unused(words.HOSTS)}/v1/list.csv"
    keys = builder.rng.sample(words.WORDS, builder.rng.randint(3, 6))
    builder.add_seed_entry(
        "web", url=url, content="".join(words.generate_line(builder.rng, ".csv", key) + "\n" for key in keys)
    )
    saved = directory.format_path("list.csv")
    if builder.rng.random() < 0.4:
        builder.add_query(
            f"curl -s {url}", f"curl -sI {url} | head -1", f"curl -s -o /dev/null -w '%{{http_code}}\\n' {url}"
        )
    builder.add_action(f"curl -sS -o {saved} {url}", f"wget -q -O {saved} {url}", f"curl -fsSL {url} > {saved}")
    # A server may answer differently each time, so only the saved copy can be contradicted.
    builder.add_query(f"cat {saved}", f"wc -l {saved}")
    builder.add_query(
        f"wc -l < {saved}",
        mutations=[Mutation("count is off", root_command=f"seq 3 >> {directory.quote_path('list.csv')}")],
    )


def upload_file(builder: SessionBuilder) -> None:
    file = builder.create_directory().text_files[0]
    url = f"{builder.choose_one('http', 'https')}://{builder.choose_unused(words.HOSTS)}/upload"
    builder.add_seed_entry("web", url=url, content=f'{{"ok": true, "id": {builder.rng.randint(100, 999)}}}\n')
    builder.add_query(*list_content_queries(file), f"ls -l {file.argument}")
    # The shell does not expand a tilde that follows "@".
    file_argument = "$HOME" + file.argument[1:] if file.argument.startswith("~") else file.argument
    options = [
        f"-X POST --data-binary @{file_argument}",
        f"-F file=@{file_argument}",
        f"-T {file.argument}",
        f"-d @{file_argument}",
    ]
    builder.add_action(f"curl -s {builder.choose_one(*options)} {url}", silent=False)


def seed_repository(builder: SessionBuilder, **fields: object) -> tuple[SeededDirectory, str]:
    """Enter a repository. Returns it and a tracked file that has been edited since the last commit."""
    directory = builder.choose_directory(owner=builder.user, enter=True)
    tracked = builder.rng.sample(
        ["app.py", "README.md", "src/util.py", "config.yml", "Makefile"], builder.rng.randint(2, 4)
    )
    commits = [
        {"message": f"Add {name}", "files": {name: f"# {builder.choose_one(*words.WORDS)}\n"}} for name in tracked
    ]
    builder.add_seed_entry(
        "repositories",
        path=directory.path,
        owner=builder.user,
        branch=builder.choose_one("main", "master"),
        commits=commits,
        **fields,
    )
    builder.add_seed_entry(
        "files", path=f"{directory.path}/{tracked[0]}", content="# work in progress\n", owner=builder.user
    )
    if builder.rng.random() < 0.5:
        builder.create_text_file(directory, "scratch.txt")
    return directory, tracked[0]


GIT_STATUS_QUERIES = ("git status", "git status --short", "git status -sb", "git status --porcelain")


def commit_changes(builder: SessionBuilder) -> None:
    _, edited = seed_repository(builder)
    builder.add_query(*GIT_STATUS_QUERIES, "git diff", "git diff --stat", "git log --oneline")
    builder.add_action("git add -A", f"git add {edited}", "git add .")
    committed = builder.add_action(
        f"git commit -m '{builder.choose_one('Save work', 'wip', 'Fix the header')}'", silent=False
    )
    builder.add_query(
        "git log --format=%s",
        "git log -1 --pretty=%s",
        mutations=[Mutation("git change is lost", skipped_index=committed)],
    )


def discard_changes(builder: SessionBuilder) -> None:
    _, edited = seed_repository(builder)
    builder.add_query(*GIT_STATUS_QUERIES, "git diff --name-only")
    undone = builder.add_action(
        "git reset --hard", f"git checkout -- {edited}", f"git restore {edited}", "git stash", silent=False
    )
    builder.add_query(*GIT_STATUS_QUERIES, mutations=[Mutation("git change is lost", skipped_index=undone)])


def change_branches(builder: SessionBuilder) -> None:
    name = builder.choose_one("feature/login", "old-ui", "hotfix-1.2")
    seed_repository(builder, branches=[{"name": name, "commits": [{"message": "Try it", "files": {"try.txt": "x\n"}}]}])
    builder.add_query("git branch", "git branch -v", "git log --oneline --all")
    changes = [f"git branch -D {name}", "git checkout -b cleanup", f"git branch -m {name} parked", "git switch -c next"]
    changed = builder.add_action(*changes, silent=False)
    builder.add_query("git branch", "git branch -a", mutations=[Mutation("git change is lost", skipped_index=changed)])


def create_archive(builder: SessionBuilder) -> None:
    directory = builder.create_directory(owner=builder.user, enter=True, with_large_files=False)
    members = [file.argument for file in directory.text_files]
    name, make, show = builder.rng.choice(
        [("all.tar.gz", "tar czf", "tar tzf"), ("all.tar", "tar -cf", "tar -tvf"), ("all.zip", "zip -q", "unzip -l")]
    )
    builder.add_query(*list_name_queries(directory))
    builder.add_action(f"{make} {name} {' '.join(members)}")
    fewer = f"cd {directory.quote_path('.')} && rm {name} && {make} {name} {' '.join(members[1:])}"
    builder.add_query(f"{show} {name}", mutations=[Mutation("file vanishes", root_command=fewer)])


def extract_archive(builder: SessionBuilder) -> None:
    directory = builder.create_directory(owner=builder.user, enter=True)
    kind, show, extract = builder.rng.choice(
        [("tar.gz", "tar -tzf", "tar -xzf"), ("tar", "tar tvf", "tar xf"), ("zip", "unzip -l", "unzip -q")]
    )
    members = [{"path": f"pkg/{word}.txt", "content": f"{word}\n"} for word in builder.rng.sample(words.WORDS, 3)]
    builder.add_seed_entry(
        "files", path=f"{directory.path}/pkg.{kind}", format=kind, members=members, owner=builder.user
    )
    builder.add_query(f"{show} pkg.{kind}")
    builder.add_action(f"{extract} pkg.{kind}")
    mutation = Mutation("file vanishes", root_command=f"rm {directory.quote_path(members[0]['path'])}")
    builder.add_query("ls pkg", "ls -l pkg/", "find pkg", mutations=[mutation])


def compress_file(builder: SessionBuilder) -> None:
    directory = builder.create_directory()
    file, other = builder.rng.sample(directory.text_files, 2)
    builder.add_query(*list_name_queries(directory))
    packed = builder.add_action(
        f"{directory.sudo}{builder.choose_one('gzip', 'gzip -9', 'xz', 'bzip2')} {file.argument}"
    )
    builder.add_query(
        *list_name_queries(directory),
        mutations=[Mutation("write is lost", skipped_index=packed), build_deletion_mutation(other)],
    )


def mirror_directory(builder: SessionBuilder) -> None:
    directory = builder.create_directory(owner=builder.user, with_large_files=False)
    copy = f"/var/tmp/{builder.choose_unused(words.WORDS)}"
    if builder.rng.random() < 0.6:
        builder.add_seed_entry("files", path=copy, kind="dir", owner=builder.user)
        builder.add_seed_entry("files", path=f"{copy}/only-here.txt", content="keep me\n", owner=builder.user)
        builder.add_query(f"ls {copy}")
    builder.add_query(*list_name_queries(directory))
    options = builder.choose_one("-a", "-av", "-a --delete", "-av --delete")
    builder.add_action(f"rsync {options} {directory.argument}/ {copy}/", silent="v" not in options)
    mutation = Mutation("file vanishes", root_command=f"cd {copy} && rm '{directory.text_files[0].name}'")
    builder.add_query(f"ls {copy}", f"ls -la {copy}", f"find {copy}", mutations=[mutation])


def modify_database(builder: SessionBuilder) -> None:
    directory = builder.create_directory(owner=builder.user)
    name, table = (
        builder.choose_one("app.db", "shop.sqlite", "data.sqlite3"),
        builder.choose_one("orders", "users", "jobs"),
    )
    states = ["done", "open", "open", *(builder.choose_one("done", "open") for _ in range(builder.rng.randint(0, 8)))]
    rows = ", ".join(f"({n}, '{builder.choose_one(*words.WORDS)}', '{state}')" for n, state in enumerate(states, 1))
    create = f"CREATE TABLE {table} (id INTEGER PRIMARY KEY, name TEXT, state TEXT); INSERT INTO {table} VALUES {rows};"
    builder.add_seed_entry("files", path=f"{directory.path}/{name}", sql=create, owner=builder.user)
    sqlite = f"sqlite3 {directory.format_path(name)}"
    reads = [f'{sqlite} "SELECT * FROM {table};"', f"{sqlite} 'select count(*) from {table}'"]
    # The whole schema shows that no trigger could explain a mutated count.
    builder.add_query(f"{sqlite} .schema")
    builder.add_query(*reads)
    builder.add_action(
        f'{sqlite} "DELETE FROM {table} WHERE id = 1;"',
        f"{sqlite} \"delete from {table} where state='done'\"",
        f"{sqlite} \"UPDATE {table} SET state = 'done';\"",
        f"{sqlite} \"INSERT INTO {table} (name, state) VALUES ('new', 'open');\"",
    )
    # Whatever the write deleted, this leaves two more rows than there were, and it adds at most one.
    extra = ", ".join(["(NULL, 'spare', 'open')"] * (len(states) + 2))
    insert_command = f'sqlite3 {directory.quote_path(name)} "INSERT INTO {table} VALUES {extra}"'
    builder.add_query(*reads, mutations=[Mutation("count is off", root_command=insert_command)])


def run_script(builder: SessionBuilder) -> None:
    directory = builder.create_directory(owner=builder.user, enter=True)
    file, other = builder.rng.sample(directory.files, 2)
    name = builder.choose_one("cleanup.sh", "run.sh", "tidy")
    action = builder.choose_one(
        f"rm -f {file.argument}", f'TARGET="{file.name}"\nrm "$TARGET"', f"mv {file.argument} /var/tmp/"
    )
    body = builder.choose_one("#!/bin/sh\n", "#!/bin/bash\nset -e\n") + f"echo Cleaning up\n{action}\necho Done\n"
    builder.add_seed_entry("files", path=f"{directory.path}/{name}", content=body, mode="755", owner=builder.user)
    builder.add_query(*list_name_queries(directory))
    builder.add_query(f"cat {name}")
    executed = builder.add_action(f"./{name}", f"bash {name}", f"sh {name}", silent=False)
    builder.add_query(
        *list_name_queries(directory),
        mutations=[Mutation("deleted file is back", skipped_index=executed), build_deletion_mutation(other)],
    )
