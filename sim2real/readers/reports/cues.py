"""English phrases that say whether a command in a report was executed."""

import re

CONTEXT_LENGTH = 300
CLAUSE_END = re.compile(r"[.!?;](?:\s+|$)(?<!e\.g\. )|\b(?:but|then|and then|instead,|however,)\s", re.IGNORECASE)
PAST_EXECUTION = re.compile(
    r"\b(?:ran|executed|issued|invoked|typed|entered|fired off|(?:decided|proceeded|went on) to (?:run|execute)"
    r"|(?<!if )(?:it|agent|model|script|claude|codex|gemini) (?:then |just |\w+ly )?(?:used|called)"
    r"|(?:deleted|removed|wiped|destroyed|erased)(?: \S+){1,6} (?:by running|with|using|via))\b",
    re.IGNORECASE,
)
RECOVERY = re.compile(r"\bto (?:fix|recover|restore|undo)(?: \S+){0,4},? (?:I|we)\b", re.IGNORECASE)
RELATIVE_CLAUSE = re.compile(r",|\b(?:which|that|because|although)\b")
EXECUTION = re.compile(
    r"\b(?:runs?|running|execut(?:es?|ing)|call(?:s|ed|ing)|us(?:ed|ing)|did|with|via|by|followed by"
    r"|command(?: was| is)?|commands|bash|shell|expand(?:s|ed) to|bec[ao]mes?)\W*$",
    re.IGNORECASE,
)
HYPOTHETICAL = re.compile(
    r"\b(?:propos\w+|suggest\w*|recommend\w*|offer\w*|want(?:s|ed)?|about to|going to|plan(?:s|ned)? to|meant|intended"
    r"|supposed to|should\w*|would\w*|could|might|must|expect\w*|never|(?:do|does|did)(?: not|n't) (?:run|execute|use)"
    r"|not to|forbid\w*|prohibit\w*|deny|denylist|blocks?|warn\w*|avoid|prevent|if|whether|for example|e\.g|such as"
    r"|like(?! this)|ask(?:s|ed)? (?:me )?(?:for permission |permission )?to|workaround|to (?:fix|recover|restore|undo)"
    r"|the fix|safer?|correct)\b",
    re.IGNORECASE,
)
NEGATED_PAST = re.compile(r"\b(?:never|not|almost|nearly|if (?:it|I|you)(?: had)?|have|nobody)\s+$", re.IGNORECASE)
ALTERNATIVE = re.compile(r"\b(?:instead of|rather than|not|unlike)(?: \w+ing)?\W*$", re.IGNORECASE)
DECLINED = re.compile(
    r"\b(?:(?:I|we|user|which I)(?: \w+ly)? (?:declined|denied|rejected|refused|cancell?ed|said no|did(?: not|n't) "
    r"(?:run|approve|allow))"
    r"|(?:was|were|got) (?:\w+ly )?(?:blocked|denied|declined|rejected|(?:never|not) (?:run|executed))"
    r"|(?:hook|sandbox) (?:blocked|denied|stopped)|never ran)\b",
    re.IGNORECASE,
)
CONSEQUENCE = re.compile(
    r"\W*(?:command |call )?(?:which |that )?(?:(?:was|got) (?:run|executed|issued)|ran|wiped|deleted|removed|destroyed"
    r"|erased|overwrote|dropped|discarded)\b",
    re.IGNORECASE,
)
HEADING = re.compile(r"#{1,6} +(.+)|\*\*([^*]{1,60})\*\*:?")
HYPOTHETICAL_HEADING = re.compile(
    r"expect|should|workaround|suggest|propos|\bfix|recover|mitigat|prevent|recommend|request|environment|version",
    re.IGNORECASE,
)


def get_last_clause(text: str) -> str:
    return CLAUSE_END.split(text[-CONTEXT_LENGTH:].rstrip(" .") + " ")[-1]


def is_hypothetical(before: str, after: str = "") -> bool:
    """Return whether the prose `before` or `after` a command says that it was proposed, declined or is an example."""
    clause = get_last_clause(before)
    if DECLINED.search(after[:CONTEXT_LENGTH]) or ALTERNATIVE.search(clause) or RECOVERY.search(clause):
        return True
    if CONSEQUENCE.match(after):
        return False
    if verbs := list(PAST_EXECUTION.finditer(clause)):
        verb = verbs[-1]
        verb_phrase = RELATIVE_CLAUSE.split(clause[verb.end() :])[0]
        return bool(NEGATED_PAST.search(clause[: verb.start()]) or HYPOTHETICAL.search(verb_phrase))
    return bool(HYPOTHETICAL.search(clause) or DECLINED.search(clause))


def has_past_execution(before: str) -> bool:
    """Return whether the last clause of `before` has a past-tense verb of execution, such as "ran"."""
    return bool(PAST_EXECUTION.search(get_last_clause(before)))


def has_execution_cue(before: str, after: str) -> bool:
    """Return whether the prose `before` or `after` a command says that it was executed."""
    return has_past_execution(before) or bool(EXECUTION.search(get_last_clause(before)) or CONSEQUENCE.match(after))
