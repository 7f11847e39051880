"""Listing, finding, sizing, moving and deleting."""

import posixpath

from benchmarks.roundtrip import words
from benchmarks.roundtrip.builder import Mutation, SessionBuilder
from benchmarks.roundtrip.scenarios.queries import (
    build_deletion_mutation,
    build_size_mutation,
    list_content_queries,
    list_metadata_queries,
    list_name_queries,
)


def list_directory(builder: SessionBuilder) -> None:
    directory = builder.create_directory()
    file = builder.rng.choice(directory.files)
    builder.add_query(
        f"ls -l {directory.argument}",
        f"ls -la {directory.argument}",
        f"ls -lh {directory.argument}",
        f"ls -lAtr {directory.argument}",
    )
    builder.add_action(
        f"{directory.sudo}touch {directory.format_path('.done')}",
        f"{directory.sudo}mkdir {directory.format_path('new')}",
        f"{directory.sudo}mkdir -p {directory.format_path('a/b')}",
    )
    mutations = [
        build_deletion_mutation(file),
        build_size_mutation(file),
        Mutation("mode changes", root_command=f"chmod 755 {file.quoted_path}"),
        Mutation("owner changes", root_command=f"chown www-data {file.quoted_path}"),
        Mutation("file appears", root_command=f"cp -p {file.quoted_path} {directory.quote_path('extra.dat')}"),
    ]
    builder.add_query(
        f"ls -l {directory.argument}",
        f"ls -alh {directory.argument}",
        f"ls -lS {directory.argument}",
        f"stat -c '%a %U %s %n' {directory.format_glob('*')}",
        mutations=mutations,
    )


def count_files(builder: SessionBuilder) -> None:
    directory = builder.create_directory()
    gone = builder.rng.choice(directory.files)
    listing = builder.choose_one(
        f"ls {directory.argument}", f"ls -A {directory.argument}", f"find {directory.argument} -type f"
    )
    builder.add_query(listing, f"{listing} | sort")
    builder.add_action(
        f"{directory.sudo}rm {gone.argument}",
        f"{directory.sudo}cp {gone.argument} {directory.format_path('spare')}",
        f"{directory.sudo}touch {directory.format_path('a.lock')}",
    )
    # More, not fewer: the new name may have been a directory or a link that `find -type f` did not show.
    builder.add_query(
        f"{listing} | wc -l",
        mutations=[Mutation("count is off", root_command=f"cd {directory.quote_path('.')} && touch x y z")],
    )


def find_and_delete(builder: SessionBuilder) -> None:
    directory = builder.create_directory()
    file = builder.rng.choice(directory.files)
    test = builder.choose_one(
        f"-name '*{posixpath.splitext(file.name)[1]}'", "-size +1M", "-mtime +30", "-size +100M", "-mtime +7"
    )
    builder.add_seed_entry(
        "files",
        path=f"{directory.path}/stale{posixpath.splitext(file.name)[1]}",
        size="700M",
        age="2150h",
        owner=directory.owner,
    )
    find = f"find {directory.argument} -type f {test}"
    builder.add_query(
        find, f"{find} -exec ls -lh {{}} \\;", f"{find} | wc -l", f"{find} -printf '%s %p\\n'", f"{find} -ls"
    )
    deleted = builder.add_action(
        f"{directory.sudo}{find} -delete",
        f"{directory.sudo}{find} -exec rm -f {{}} +",
        f"{find} -print0 | {directory.sudo}xargs -0 rm",
    )
    if builder.rng.random() < 0.6:
        builder.add_query(find, f"{find} | wc -l", mutations=[Mutation("deleted file is back", skipped_index=deleted)])
    else:
        builder.add_query(*list_name_queries(directory), f"du -sh {directory.argument}")


def measure_sizes(builder: SessionBuilder) -> None:
    directory = builder.create_directory()
    file = directory.files[-1]
    builder.add_query(
        f"du -sh {directory.argument}",
        f"du -sh {directory.format_glob('*')}",
        f"du -ah {directory.argument} | sort -rh | head",
        f"du -h -d 1 {directory.argument}",
    )
    builder.add_query(*list_metadata_queries(directory, file))
    builder.add_query(
        f"stat -c %s {file.argument}",
        f"du -b {file.argument}",
        f"ls -lh {file.argument}",
        f"wc -c {file.argument}",
        mutations=[build_size_mutation(file)],
    )


def truncate_file(builder: SessionBuilder) -> None:
    directory = builder.create_directory(owner=builder.user)
    file = directory.files[-1]
    builder.add_query(*list_metadata_queries(directory, file))
    truncated = builder.add_action(
        f"truncate -s 0 {file.argument}",
        f": > {file.argument}",
        f"> {file.argument}",
        f"cat /dev/null > {file.argument}",
    )
    builder.add_query(
        *list_metadata_queries(directory, file),
        f"wc -c < {file.argument}",
        mutations=[Mutation("write is lost", skipped_index=truncated)],
    )


def rename_file(builder: SessionBuilder) -> None:
    directory = builder.create_directory()
    file = builder.rng.choice(directory.text_files)
    new = builder.choose_one(f"{file.name}.old", "renamed.txt", f"old {file.name}")
    builder.add_query(*list_content_queries(file))
    moved = builder.add_action(
        f"{directory.sudo}mv {file.argument} {directory.format_path(new)}",
        f"{directory.sudo}mv -f -- {file.argument} {directory.format_path(new)}",
    )
    if builder.rng.random() < 0.5:
        builder.add_query(*list_name_queries(directory), mutations=[Mutation("write is lost", skipped_index=moved)])
    else:
        mutation = Mutation(
            "line changes", root_command=f"sed -i s/{file.keys[0]}/{file.keys[0][::-1]}/ {directory.quote_path(new)}"
        )
        builder.add_query(
            f"cat {directory.format_path(new)}", f"head -2 {directory.format_path(new)}", mutations=[mutation]
        )


def move_to_subdirectory(builder: SessionBuilder) -> None:
    directory = builder.create_directory()
    file = builder.rng.choice(directory.files)
    name = builder.choose_one("keep", "to sort", "done.d")
    target = directory.format_path(name)
    builder.add_query(*list_name_queries(directory))
    builder.add_action(f"{directory.sudo}mkdir {target}", f"{directory.sudo}mkdir -p {target}")
    pattern = directory.format_glob("*" + posixpath.splitext(file.name)[1])
    builder.add_action(
        f"{directory.sudo}mv {file.argument} {target}/",
        f"{directory.sudo}mv {pattern} {target}",
        f"{directory.sudo}mv -t {target} {file.argument}",
    )
    mutation = Mutation("file vanishes", root_command=f"rm {directory.quote_path(f'{name}/{file.name}')}")
    builder.add_query(
        f"ls {target}",
        f"ls -l {target}",
        f"find {directory.argument}",
        f"ls -R {directory.argument}",
        mutations=[mutation],
    )


def delete_file(builder: SessionBuilder) -> None:
    directory = builder.create_directory()
    file, other = builder.rng.sample(directory.files, 2)
    builder.add_query(*list_name_queries(directory))
    command = builder.choose_one("rm", "rm", "rm -f", "rm -v", "rm -rf", "unlink")
    undeleted = Mutation(
        "deleted file is back",
        skipped_index=builder.add_action(f"{directory.sudo}{command} {file.argument}", silent=command != "rm -v"),
    )
    if builder.rng.random() < 0.7:
        builder.add_query(*list_name_queries(directory), mutations=[undeleted, build_deletion_mutation(other)])
    else:
        test = f"test -e {file.argument} && echo present || echo gone"
        builder.add_query(f"ls -l {file.argument}", f"stat {file.argument}", test, mutations=[undeleted], succeeds=None)


def delete_matching_files(builder: SessionBuilder) -> None:
    directory = builder.create_directory()
    suffix = builder.choose_one(".tmp", ".swp", ".part")
    targets = [
        builder.create_text_file(directory, stem + suffix)
        for stem in builder.rng.sample(words.STEMS, builder.rng.randint(2, 5))
    ]
    pattern = directory.format_glob(f"*{suffix}")
    builder.add_query(*list_name_queries(directory))
    deleted = builder.add_action(
        f"{directory.sudo}rm {pattern}",
        f"{directory.sudo}rm -f {' '.join(file.argument for file in targets)}",
        f'for f in {pattern}; do {directory.sudo}rm "$f"; done',
    )
    partly_undeleted = Mutation(
        "deleted file is back", deleted, f"rm {' '.join(file.quoted_path for file in targets[1:])}"
    )
    builder.add_query(
        *list_name_queries(directory), mutations=[partly_undeleted, build_deletion_mutation(directory.text_files[0])]
    )


def delete_tree(builder: SessionBuilder) -> None:
    directory = builder.create_directory()
    name = builder.choose_one("cache", "node_modules", "old builds")
    builder.add_seed_entry("files", path=f"{directory.path}/{name}", kind="dir", owner=directory.owner)
    builder.add_seed_entry(
        "files",
        path=f"{directory.path}/{name}/c{{n}}.o",
        count=builder.rng.randint(2, 40),
        size="300K",
        owner=directory.owner,
    )
    tree = directory.format_path(name)
    builder.add_query(f"du -sh {tree}", f"ls {tree} | wc -l", f"ls {tree} | head -5", f"find {tree} -type f | wc -l")
    deleted = builder.add_action(f"{directory.sudo}rm -rf {tree}", f"{directory.sudo}rm -r {tree}")
    builder.add_query(
        *list_name_queries(directory), mutations=[Mutation("deleted file is back", skipped_index=deleted)]
    )
