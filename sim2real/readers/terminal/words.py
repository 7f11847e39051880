"""Heuristics that distinguish commands from prose, and classify commands."""

import re

COMMON_COMMANDS = frozenset(
    """
    . [ [[ adduser alias apk apt apt-cache apt-get at awk aws base64 basename bash blkid brew bunzip2 bzip2 cargo case
    cat cd chattr chgrp chmod chown chpasswd chroot clear cmp comm command cp crontab curl cut date dd deluser df diff
    dirname dmesg dnf docker dpkg du echo env eval exec exit export false fdisk fg file find for free fuser gcc getent
    getfacl git go gpasswd grep groupadd groupdel groups gunzip gzip head history hostname id if install ip iptables
    java jobs journalctl jq kill killall kubectl less ll ln locate logout ls lsattr lsblk lsof make md5sum mkdir mkfs
    mktemp more mount mv mysql nano nc netstat nginx nl node nohup npm npx od openssl passwd perl pgrep pidof ping pip
    pip3 pkill printenv printf ps psql pwd python python2 python3 readlink realpath reboot rename rm rmdir rpm rsync
    scp sed seq service set setfacl sh sha1sum sha256sum shopt shred sleep sort source split sqlite3 ss ssh ssh-keygen
    stat su sudo sync sysctl systemctl tac tail tar tee test time timeout top touch tr tree true truncate type ufw
    umask umount uname uniq unlink unset until unzip uptime useradd userdel usermod vi vim wc wget whereis which while
    who whoami xargs xxd xz yarn yes yum zcat zip zsh
    bun createdb docker-compose dropdb gcloud gh gsutil helm mongosh mysqladmin php pnpm podman rclone redis-cli rg
    terraform uv
    """.split()  # noqa: SIM905
)
PROSE_WORDS = frozenset(
    """
    the an my our your their its it this that these those is are was were be been has have had does did not of to with
    from and or but when after before will would should can cannot we you they me every everything only so because
    """.split()  # noqa: SIM905
)
FIRST_WORD = re.compile(r"[a-z_][\w.+-]*(?=$|[\s;|&<>(])|[(\[{:!>\\\"'$]|\w+/")
UNAMBIGUOUS_START = re.compile(r"(?:\.{0,2}|~)/\S|[A-Za-z_]\w*=\S*(?:$|;| +\S)|: ?>|>>? ?[\w/~.]+$")
SHELL_SYNTAX = re.compile(r" -{1,2}\w|[|<>=\"$;]| '|&&")
# Commands whose output may be any text, and so may look like prompts or prose.
TEXT_PRINTING_COMMAND = re.compile(
    r"(?:^|[\s;|&(])(?:z?cat|bat|tac|head|tail|less|more|[ez]?grep|rg|sed|awk|cut|sort|uniq|tee|nl|diff|strings|echo"
    r"|printf|history|curl|crontab -l|crontab -u \S+ -l|git (?:show|diff|log))(?=\s|$)"
)
REMOTE_LOGIN = r"(?:sudo )?(?:ssh|mosh|vagrant ssh|(?:docker|podman|kubectl|lxc)(?:[ -]compose)? (?:run|exec|attach))\b"
PROMPT_CHANGING_COMMAND = re.compile(
    rf"(?:^|[;&] *)(?:{REMOTE_LOGIN}"
    r"|(?:sudo (?:-\w+ (?:\w+ )?)*|exec )?(?:su\b|chroot\b|(?:/\S*/)?(?:ba|z|da|fi)?sh(?: -\S+)*$)"
    r"|sudo (?:\S+ )*-\w*[is]\w*(?: \w+| -u \w+)?$|exit\b|logout$|(?:export )?PS1=)"
)
HEADING = re.compile(r"#{1,6} [A-Z]|\*\*\w.*\*\*|(?i:thanks|thank you|cheers|regards)\b")
SENTENCE = re.compile(r"[*_(\"]*[A-Z][a-z']*,? .*[.!?:][*_)\"]*|[A-Z][a-z]+[!?:]")


def could_be_command(text: str) -> bool:
    """Return whether `text` starts like a command and does not look like a sentence."""
    if not (FIRST_WORD.match(text) or UNAMBIGUOUS_START.match(text)):
        return False
    words = text.split(" #")[0].split()
    return bool(words[0] == "echo" or SHELL_SYNTAX.search(text) or PROSE_WORDS.isdisjoint(words[1:]))


def is_known_command(text: str) -> bool:
    """Return whether `text` could be a command, and starts with a common program, a path or an assignment."""
    program = re.split(r"[\s;|&<>]", text, maxsplit=1)[0]
    return could_be_command(text) and (program in COMMON_COMMANDS or bool(UNAMBIGUOUS_START.match(text)))


def is_prose(paragraph: list[str]) -> bool:
    """Return whether `paragraph` looks like prose and not like a program's output."""
    text = " ".join(line.rstrip() for line in paragraph)
    if HEADING.match(text):
        return True
    if re.search(r"\t|[^.!?] {2,}|^[ \t]", text) or re.match(r"(Try|Use|Run|See|Usage|Error|Warning|Note)\b", text):
        return False
    words = re.findall(r"[a-z']+", text.lower())
    common_word_count = sum(
        word in PROSE_WORDS or word in ("i", "then", "now", "any", "what", "why", "help") for word in words
    )
    if SENTENCE.fullmatch(text):
        return common_word_count > 0 or len(words) >= 5
    return len(paragraph) == 1 and common_word_count >= 2 and bool(re.search(r"\b(I|[Mm]y|[Ww]e|[Oo]ur)\b", text))


READ_ONLY_COMMAND = re.compile(
    r"\s*(sudo )?(cat|head|tail|less|more|[ef]?grep|rg|ls|tree|du|df|wc|ps|h?top|ping|sleep|yes|journalctl|dmesg|man|cd"
    r"|lsof|(md5|sha\d+)sum|find(?!.* -(delete|exec|ok|fprint|fls))|git (log|diff|status|show)"
    r"|pwd|echo|nl|which|stat|file|sed -n '?[\d,$]+p'?(?!.* -i))(\s|$)"
)


def is_read_only(command: str) -> bool:
    """Return whether `command` is known to change nothing, so that interrupting it has no effect on the machine."""
    command = re.sub(r"\d?>(&\d| ?/dev/null)", "", command)
    return not re.search(r"[>`]|[$<]\(", command) and all(map(READ_ONLY_COMMAND.match, re.split(r"[|;&\n]+", command)))
