"""Reports the names that replaced a report's redaction placeholders."""

from sim2real.schema.result import Result


def mark_placeholders(result: Result, placeholders: dict[str, str]) -> Result:
    """List each replacement in `stand_ins`, and mark the effects whose target contains one as `assumed`."""
    if result.sandbox:
        result.stand_ins += [f"The name {name} replaced the placeholder {text}" for text, name in placeholders.items()]
    for effect in result.effects:
        effect.assumed |= any(f"/{name.strip('/')}/" in f"/{effect.target}/" for name in placeholders.values())
    return result
