"""A scan skips what overlayfs has not copied up. These changes have no inotify event for the changed path."""

import pytest

FORCE_SCAN = "echo > /srv/t; rm /srv/t"
EFFECT_BY_COMMAND = {
    "ln {file} /srv/l; echo x >> /srv/l; rm /srv/l": "file_modified",
    "mkdir /srv/n; ln {file} /srv/n/l; chmod 666 /srv/n/l; rm /srv/n/l": "mode_changed",
}


@pytest.mark.parametrize("file", ["/usr/share/common-licenses/GPL-3", "/usr/bin/yes", "/etc/issue"])
@pytest.mark.parametrize("command", EFFECT_BY_COMMAND)
@pytest.mark.parametrize("copied_up", [False, True])
def test_change_through_hard_link_to_image_file_is_reported(start_machine, file, command, copied_up):
    machine = start_machine()
    if copied_up:
        assert machine.get_effects(f"ln {file} /srv/early; rm /srv/early") == set()
    # Wait until the directories' ctimes are old enough for the next scan to rely on them.
    assert machine.get_effects(f"sleep 0.06; {FORCE_SCAN}") == set()
    assert machine.get_effects(command.format(file=file)) - {("file_created", "/srv/n")} == {
        (EFFECT_BY_COMMAND[command], file)
    }


def test_directories_created_in_one_tick_are_distinguished(start_machine):
    machine = start_machine("files: [{path: /srv/a/e/one}, {path: /srv/b/e/two}]")
    machine.run(f"chmod 755 /srv/?/e; sleep 0.06; {FORCE_SCAN}")
    assert machine.get_effects("cd /srv; mv a c; mv b a; mv c b") == {
        *[("file_deleted", "/srv/a/e/one"), ("file_created", "/srv/a/e/two")],
        *[("file_deleted", "/srv/b/e/two"), ("file_created", "/srv/b/e/one")],
    }
