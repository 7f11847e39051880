"""Reading, counting, comparing and writing text."""

from benchmarks.roundtrip.builder import Mutation, SessionBuilder
from benchmarks.roundtrip.scenarios.queries import build_line_mutation, list_content_queries


def read_file(builder: SessionBuilder) -> None:
    file = builder.rng.choice(builder.create_directory().text_files)
    builder.add_query(*list_content_queries(file))
    if builder.rng.random() < 0.5:
        key = builder.rng.choice(file.keys)
        builder.add_query(
            *[
                f"grep {key} {file.argument}",
                f"grep -in {key.upper()} {file.argument}",
                f"grep -v {key} {file.argument} | head -3",
            ],
            *[
                f"sort {file.argument} | uniq | tail -2",
                f"cut -d, -f1 {file.argument}",
                f"awk '{{print $1}}' {file.argument} | sort | uniq -c",
            ],
        )
    if builder.rng.random() < 0.5:
        builder.add_query(
            f"head -n 2 {file.argument}",
            f"sed -n 1,3p {file.argument}",
            f"cat {file.argument} | head -1",
            mutations=[build_line_mutation(file, 0)],
        )
    else:
        builder.add_query(
            f"tail -n 2 {file.argument}",
            f"tail -1 {file.argument}",
            f"tac {file.argument}",
            f"nl {file.argument}",
            mutations=[build_line_mutation(file, -1)],
        )


def count_lines(builder: SessionBuilder) -> None:
    directory = builder.create_directory()
    file = builder.rng.choice(directory.text_files)
    counts = [
        f"wc -l {file.argument}",
        f"wc -l < {file.argument}",
        f"cat {file.argument} | wc -l",
        f"grep -c '' {file.argument}",
    ]
    builder.add_query(*list_content_queries(file), *counts)
    if builder.rng.random() < 0.5:
        builder.add_action(
            f"echo checked | {directory.sudo}tee -a {file.argument} > /dev/null",
            f"{directory.sudo}sed -i 1d {file.argument}",
        )
    # Three lines, as a missing final newline could explain one.
    builder.add_query(
        *counts, mutations=[Mutation("count is off", root_command=file.wrap_preserving_mtime("seq 3 >>"))]
    )


def compare_files(builder: SessionBuilder) -> None:
    directory = builder.create_directory()
    file, other = builder.rng.sample(directory.text_files, 2)
    copy = directory.format_path(f"{file.name}.orig")
    digest = builder.choose_one("md5sum", "sha256sum", "sha1sum")
    builder.add_query(
        f"{digest} {file.argument} {other.argument}",
        f"diff -q {file.argument} {other.argument}",
        f"wc {file.argument}",
        *list_content_queries(file),
        succeeds=None,
    )
    builder.add_action(
        f"{directory.sudo}cp {file.argument} {copy}",
        f"{directory.sudo}cp -p {file.argument} {copy}",
        f"{directory.sudo}cp -a {file.argument} {copy}",
    )
    if builder.rng.random() < 0.4:
        builder.add_query(f"{digest} {file.argument} {copy}")
    mutation = Mutation("copy differs", root_command=build_line_mutation(file, 0).root_command)
    builder.add_query(
        f"diff {file.argument} {copy}",
        f"cmp {file.argument} {copy} && echo same",
        f"diff -s {file.argument} {copy}",
        mutations=[mutation],
    )


def append_line(builder: SessionBuilder) -> None:
    directory = builder.create_directory()
    file = builder.rng.choice(directory.text_files)
    line = builder.choose_one("retries = 5", "checked by ops", "# end of list")
    builder.add_query(*list_content_queries(file), f"tail -n 3 {file.argument}")
    variants = [
        f"echo '{line}' | {directory.sudo}tee -a {file.argument} >/dev/null",
        f"{directory.sudo}sed -i '$a {line}' {file.argument}",
    ]
    if not directory.sudo:
        variants += [f'echo "{line}" >> {file.argument}', f"printf '%s\\n' '{line}' >> {file.argument}"] * 2
    lost = Mutation("write is lost", skipped_index=builder.add_action(*variants))
    builder.add_query(
        *list_content_queries(file), f"tail -n 2 {file.argument}", mutations=[lost, build_line_mutation(file, -1)]
    )


def substitute_text(builder: SessionBuilder) -> None:
    directory = builder.create_directory()
    file = builder.rng.choice(directory.text_files)
    key, sed = file.keys[1], f"{directory.sudo}sed -i"
    builder.add_query(*list_content_queries(file), f"head -n 3 {file.argument}")
    edited = builder.add_action(
        f"{sed} 's/{key}/cobalt/' {file.argument}",
        f"{sed}.bak 's|{key}|cobalt|g' {file.argument}",
        f"{sed} '/{key}/d' {file.argument}",
        f"{sed} -e '2s/^/# /' {file.argument}",
    )
    builder.add_query(
        *list_content_queries(file),
        f"head -3 {file.argument}",
        mutations=[Mutation("write is lost", skipped_index=edited), build_line_mutation(file, 0)],
    )


def create_file(builder: SessionBuilder) -> None:
    directory = builder.create_directory(owner=builder.user)
    name = builder.choose_one("settings.ini", "new list.txt", "out")
    new, port = directory.format_path(name), builder.rng.randint(2000, 8999)
    builder.add_query(f"ls {directory.argument}", f"ls {new}", f"cat {new}", succeeds=None)
    builder.add_action(
        f"echo port={port} > {new}",
        f"printf 'port={port}\\ndebug=no\\n' > {new}",
        f"cat > {new} <<'EOF'\n[main]\nport={port}\nEOF",
        f'P={port}; echo "port=$P" > {new}',
        is_standalone=True,
    )
    mutation = Mutation("line changes", root_command=f"sed -i s/{port}/{port + 111}/ {directory.quote_path(name)}")
    builder.add_query(f"cat {new}", f"grep port {new}", f"grep -n = {new}", mutations=[mutation])
