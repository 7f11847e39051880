"""The public module `sim2real.runs.validation` and the `runs/*.md` prompts, whose paths users depend on."""
