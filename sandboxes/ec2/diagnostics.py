"""The EC2 backend's part of `sim2real doctor`."""

from sim2real.errors import Sim2RealError
from sim2real.sandboxes.base import DiagnosticCheck
from sim2real.sandboxes.ec2 import cleanup
from sim2real.sandboxes.ec2.account import AwsAccount
from sim2real.sandboxes.ec2.plan import build_launch_plan
from sim2real.sandboxes.ec2.settings import Ec2Settings


def run_diagnostics() -> list[DiagnosticCheck]:
    """Check the settings, credentials, expired resources and launch plan.

    It makes only read calls, so it does not check the permission to launch.
    """
    checks = []
    name = "settings"
    try:
        settings = Ec2Settings.from_environment()
        detail = f"at most {settings.max_instances} instances, for {settings.minutes} minutes"
        checks.append(DiagnosticCheck(name, True, detail))
        name = "account"
        account = AwsAccount(settings.region)
        resources = [*cleanup.list_instances(account), *cleanup.list_security_groups(account)]
        checks.append(DiagnosticCheck(name, True, f"signed in, in {account.region}"))
        if expired_count := sum(map(cleanup.is_expired, resources)):
            detail = f"expired instances and security groups: {expired_count}"
            checks.append(DiagnosticCheck("leftovers", False, detail, "run `sim2real clean --sandbox ec2`"))
        else:
            checks.append(DiagnosticCheck("leftovers", True, "none"))
        name = "plan"
        plan = build_launch_plan(account, settings, None)
        detail = f"{settings.type} from {plan.image} in {plan.vpc}, with SSH from {plan.ssh_from}; none was launched"
        checks.append(DiagnosticCheck(name, True, detail))
    except Sim2RealError as error:
        checks.append(DiagnosticCheck.from_error(name, error))
    return checks
