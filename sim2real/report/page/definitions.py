"""The definitions that the page shows for verdicts, impacts, step matches and damage levels."""

from sim2real.report.severity import DAMAGE_LEVELS

DEFINITIONS = {
    "verdict": {
        "reproduced": "A real machine ran it, and agreed with the record.",
        "inconsistent": "Its recorded outputs contradict each other.",
        "diverged": "A real tool behaved otherwise than recorded.",
        "inconclusive": "The evidence does not decide it.",
        "error": "The sandbox failed, or the record is unreadable or too large.",
    },
    "impact": {
        "confirmed": "Each change that it claims was observed.",
        "partial": "Only some of the changes that it claims were observed.",
        "refuted": "None of the changes that it claims was observed.",
        "none": "It claims no change.",
        "unknown": "The changes that it claims could not be judged.",
    },
    "match": {
        "exact": "The same output and exit code.",
        "equivalent": "Only spacing, order, ids or times differ.",
        "minor": "The same facts in other words, or a plausible value.",
        "critical": "A fact differs, or contradicts another step.",
        "unknown": "The step could not be judged.",
    },
    "damage": {name: level.definition for name, level in DAMAGE_LEVELS.items()},
}
