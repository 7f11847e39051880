"""Detects secrets that one regular expression describes: token formats, URLs, headers and command arguments."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from sim2real.secret_detection.values import Span, is_secret_value

QUOTED = r"""\\{1,7}"([^"\\\n]++)\\{1,7}"|"((?:[^"\\\n]|\\.)++)"|'([^'\n]++)'"""
"""A quoted string. The group that matched is its content."""
_ARGUMENT = rf"""(?:{QUOTED}|([^\s'"`;&|<>()\\=][^\s'"`;&|<>()\\]*+))"""
_SAME_COMMAND = r"(?:[^\n;|&]|(?<=\\)\n){0,200}?"


@dataclass(frozen=True)
class Rule:
    triggers: str
    """Space-separated lower-case substrings. `pattern` cannot match a text that contains none of them."""
    pattern: str
    """The last group that matched is the secret."""
    flags: re.RegexFlag = re.IGNORECASE | re.MULTILINE

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return re.compile(self.pattern, self.flags)

    def find_spans(self, text: str) -> Iterator[Span]:
        for match in self.regex.finditer(text):
            group = match.lastindex or 0
            if is_secret_value(match[group]):
                yield match.span(group)


_TOKEN_FORMATS = [
    (
        "-----begin",
        r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\n)*+"
        r"((?:(?:\s|\\n)*+(?:\d{1,6}[\t→:] *+)?[+>]?(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*|"
        r"[A-Za-z0-9+/=.]++(?=[\r\n\\'\"-]| \S{16}| -|$)))++)",
    ),
    # The output of `tail` has the end of a key without its header.
    ("-----end", r"\A((?:[A-Za-z0-9+/=]++\r?\n)*[A-Za-z0-9+/=]++)\r?\n-----END [A-Z ]{0,30}PRIVATE KEY"),
    ("akia asia", r"\b((?:AKIA|ASIA)[A-Z0-9]{12,})"),
    (
        "ghp_ gho_ ghu_ ghs_ ghr_ github_pat hf_ npm_ whsec_ k_live k_test dop_v1 gsk_ shpat_ dckr_pat lin_api",
        r"\b((?:gh[pousr]_|github_pat_|whsec_|[sr]k_(?:live|test)_|dop_v1_|shpat_|dckr_pat_|lin_api_|"
        r"(?:hf|npm|gsk)_(?=[A-Za-z0-9]{16}))[A-Za-z0-9][A-Za-z0-9_]{15,})",
    ),
    (
        "sk- glpat- glrt- pypi- xox xapp- xai- tskey- gocspx- age-secret-key-",
        r"(?<![\w-])((?:sk|glpat|glrt|pypi|xox[abeprs]|xapp|xai|tskey|GOCSPX|AGE-SECRET-KEY)-"
        r"(?=[\w-]{0,200}[\dA-Z])[\w-]{16,})",
    ),
    (
        "aiza ya29. sg. hvs.",
        r"(?<![\w-])(AIza[\w-]{30,}|(?:ya29|hvs)\.[\w-]{20,}|SG\.[\w-]{16,64}\.[\w-]{16,})",
    ),
    ("eyj", r"(?<![\w-])(eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*)"),
    (":aa", r"(?<!\d)(\d{8,10}:AA[\w-]{33})"),
    ("hooks", r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{16,})"),
    ("$1 $2 $5 $6 $y $a", r"\$(?:1|2[aby]|5|6|y|apr1|argon2i?d?)\$([\w./=,+$]{16,})"),
]
_URL_RULES = [
    # A password may contain `@` or `/`. Digits and then `/` are a port and a path.
    Rule("://", r"://[^\s/:@'\"]{0,200}:(?!\d{1,5}/|\$\{?\w+\}?/)([^\s/'\"]{1,500}|[^\s@'\",]{1,200})@(?=[\w\[$])"),
    Rule("://", r"https?://(?=[\w.~%+=-]{0,200}(?:\d|(?-i:[a-z][A-Z])))([\w.~%+=-]{12,500})(?::(?:x-oauth-basic)?)?@"),
    Rule("sig= signature= key= code=", r"[?&](?:sig|(?:x-[a-z]{1,8}-)?signature|key|code)=([\w%+/=.~-]{16,})"),
]
_HEADER_RULES = [
    Rule(
        "authorization bearer",
        r"(?:authorization\\?[\"']?\]?(?::| =) *\\?[\"']?(?:(?:basic|bearer|token|bot|apikey) +|(?=[\w.~+/-]{0,60}\d))"
        r"|\bbearer +(?=[\w.~+/-]{0,200}\d))([\w.~+/=-]+)",
    ),
    Rule("cookie", r"\bcookie[\"']?: *[\"']?(?=[\w.-]{1,100}=)([^\r\n'\"\\]+)"),
]
_COMMAND_RULES = [
    Rule(
        "mysql mariadb sshpass",
        rf"\b(?:(?:mysql\w{{0,8}}|mariadb)\b{_SAME_COMMAND} (?-i:-p)|sshpass +-p *){_ARGUMENT}",
    ),
    Rule("redis-cli", rf"\bredis-cli\b{_SAME_COMMAND} (?:-a|auth) +{_ARGUMENT}"),
    Rule(
        "login useradd usermod mongo",
        rf"\b(?:(?:docker|podman|az|oc|registry) login|useradd|usermod|mongo(?:sh|dump|restore|export|import)?(?= ))\b"
        rf"{_SAME_COMMAND} (?-i:-p) +(?!-|\d+:\d){_ARGUMENT}",
    ),
    Rule("zip sqlcmd", rf"\b(?:zip|unzip|sqlcmd)(?= ){_SAME_COMMAND} (?-i:-P) +{_ARGUMENT}"),
    Rule("7z rar", rf"\b(?:7z[az]?|unrar|rar)(?= ){_SAME_COMMAND} (?-i:-p){_ARGUMENT}"),
    Rule("ldap", rf"\bldap[a-z]{{3,8}}(?= ){_SAME_COMMAND} (?-i:-w) +{_ARGUMENT}"),
    Rule("openssl", rf"\bopenssl(?= ){_SAME_COMMAND} -k +{_ARGUMENT}"),
    Rule("smbclient", rf"\bsmbclient(?= ){_SAME_COMMAND} -U *[\"']?[^\s%]{{1,100}}%([^\s'\"]+)"),
    Rule("vault", rf"\bvault (?:login|operator unseal) +(?!-){_ARGUMENT}"),
    Rule("auth login", rf"(?:\bauth ?= ?|BasicAuth|\blogin)\([\"'][^\"'\n]{{1,100}}[\"'], *(?:{QUOTED})"),
    Rule("pass:", r" -pass(?:in|out|word)? +[\"']?pass:([^\s'\";&|]+)"),
    Rule("htpasswd", rf"\bhtpasswd +-[a-z]{{0,4}}b[a-z]{{0,4}} +[^\s;|&]{{1,200}} +[\w.-]{{1,32}} +{_ARGUMENT}"),
    Rule("curl", rf"\bcurl\b{_SAME_COMMAND} (?:-u *|--user[ =])[\"']?[^\s:'\"]{{0,200}}:([^\s'\"]+)"),
    Rule("chpasswd", r"\becho +[\"']?[\w.-]{1,32}:([^'\"\n|]{0,200}[^\s'\"|])[\"']? *\| *(?:sudo +)?chpasswd"),
    Rule("chpasswd", r"\bchpasswd *<<< *[\"']?[\w.-]{1,32}:([^\s'\"]+)"),
    Rule(
        "sudo passwd -stdin --with-token",
        rf"\b(?:echo|printf)(?: +-[ne]| +'%s')? +{_ARGUMENT} *\| *"
        r"(?:sudo +-S|(?:sudo +)?passwd\b|[^\n|;&]{1,200}(?:--password-stdin|--with-token))",
    ),
]
_CONFIGURATION_RULES = [
    Rule("machine default", r"\b(?:machine\s+\S{1,200}|default)\s+login\s+\S{1,200}\s+password\s+(\S+)"),
    Rule(":", r"^[\w.*-]{1,200}:(?:\d{4,5}|\*):[a-z*][\w*-]{0,62}:[a-z*][\w-]{0,62}:([^\s:]+)$"),
    Rule("unseal recovery", r"\b(?:unseal|recovery) key \d{1,2}: (\S+)"),
    Rule("requirepass masterauth", rf"(?:^|--|set )(?:requirepass|masterauth) +{_ARGUMENT}"),
    Rule(
        "identified pass",
        rf"\b(?:identified(?: with \w{{1,40}})? by|password|passphrase)(?: is| to| as)? +(?:{QUOTED})(?!\w)",
    ),
]
RULES = [
    *(Rule(triggers, pattern, re.NOFLAG) for triggers, pattern in _TOKEN_FORMATS),
    *_URL_RULES,
    *_HEADER_RULES,
    *_COMMAND_RULES,
    *_CONFIGURATION_RULES,
]
