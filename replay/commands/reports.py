"""Programs with no model that are known to change nothing."""

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Call, Command
from sim2real.replay.commands.pip import PipInstall
from sim2real.replay.commands.programs import UnknownProgram

CONTAINER_QUERIES = (
    "ps,images,logs,inspect,info,version,stats,top,port,system df,system info,compose ps,compose logs,container ls,"
    "image ls,image inspect,volume ls,volume inspect,network ls,network inspect"
)
READ_ONLY_SUBCOMMANDS = {
    "docker": CONTAINER_QUERIES,
    "podman": CONTAINER_QUERIES,
    "docker-compose": "ps,logs",
    "kubectl": "get,describe,logs,top,version,cluster-info,config current-context,config get-contexts",
    "helm": "list,ls,status,history",
    "pip": "list,freeze,show,check",
    "pip3": "list,freeze,show,check",
    "conda": "list,info,env list",
    "npm": "ls,list,outdated",
    "snap": "list,info",
    "flatpak": "list",
    "brew": "list,info",
    "pm2": "list,ls,status",
    "supervisorctl": "status",
    "ufw": "status",
    "aws": "s3 ls,sts get-caller-identity",
}


class SubcommandReport(Command):
    """A subcommand that reports on state that no seed describes, such as `docker ps`."""

    names = " ".join(READ_ONLY_SUBCOMMANDS)
    family = "reports"
    options_with_values = "n namespace f file context"
    prints_free_text = True
    is_unseedable = True
    is_modeled = False

    @classmethod
    def from_call(cls, call: Call) -> Command:
        command = cls(call)
        if command.name in ("pip", "pip3") and command.operands[:1] == ["install"]:
            return PipInstall(call)
        subcommands = READ_ONLY_SUBCOMMANDS[command.name].split(",")
        is_read_only = any(" ".join(command.operands[:length]) in subcommands for length in (1, 2))
        return command if is_read_only else UnknownProgram.from_call(call)

    def score_line(self, line: str) -> float:
        return scores.UNMODELED


class FileReader(Command):
    """A program that only reads files. Its output is compared if the sandbox has the program."""

    names = "ag ack bat getfacl lsattr namei ldd objdump readelf nm zgrep zless pdfinfo identify"
    prints_free_text = True
    is_modeled = False
    is_test = True

    def score_line(self, line: str) -> float:
        return scores.UNMODELED
