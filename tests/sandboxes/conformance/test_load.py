"""A step is charged for sleeping and for CPU time, and waits for its new background jobs."""


def build_cpu_command(cpu_seconds):
    """Return a command that exits when it has used `cpu_seconds`."""
    return f"python3 -S -c 'import time\nwhile time.process_time() < {cpu_seconds}: pass'"


def test_a_sleeping_step_times_out(backend):
    with backend.start() as sandbox:
        assert sandbox.run("sleep 4", timeout=0.5).limit == "time"


def test_a_busy_step_times_out(backend):
    with backend.start() as sandbox:
        assert sandbox.run(build_cpu_command(3), timeout=0.2).limit == "time"


def test_a_step_waits_for_a_short_background_job(backend):
    with backend.start() as sandbox:
        execution = sandbox.run(f"{{ {build_cpu_command(0.08)}; touch /tmp/done; }} &")
        assert ("file_created", "/tmp/done") in {(effect.kind, effect.target) for effect in execution.effects}


def test_a_step_does_not_wait_for_an_endless_background_job(backend):
    with backend.start() as sandbox:
        execution = sandbox.run("while :; do :; done &")
        assert (execution.exit_code, execution.limit) == (0, None)
        assert "Running" in sandbox.run("jobs").output
