"""Launches, isolates and terminates the instances of one run, and manages their security groups."""

import secrets
import threading
from contextlib import suppress
from typing import Any

from sim2real.errors import SandboxError
from sim2real.sandboxes.base import Progress
from sim2real.sandboxes.ec2 import account as aws
from sim2real.sandboxes.ec2 import cleanup
from sim2real.sandboxes.ec2.account import AwsAccount, AwsError, poll_until
from sim2real.sandboxes.ec2.plan import LaunchPlan
from sim2real.sandboxes.ec2.settings import Ec2Settings

START_TIMEOUT_SECONDS = 300.0
SHUTDOWN_TIMEOUT_SECONDS = 180.0
"""How long `close` waits for terminating instances to release their security groups."""
GROUP_GRACE_MINUTES = 60
_ZONE_SPECIFIC_ERROR_CODES = ("InsufficientInstanceCapacity", "Unsupported", "InsufficientFreeAddressesInSubnet")


def _build_tcp_rule(port: int, network: object) -> dict[str, Any]:
    return {"IpProtocol": "tcp", "FromPort": port, "ToPort": port, "IpRanges": [{"CidrIp": str(network)}]}


class Fleet:
    """The AWS resources of one run. It is thread-safe."""

    def __init__(self, account: AwsAccount, settings: Ec2Settings, plan: LaunchPlan, progress: Progress) -> None:
        self.run_id = secrets.token_hex(6)
        self._account, self._settings, self._plan, self._progress = account, settings, plan, progress
        self._group_ids: dict[str, str] = {}
        self._instance_ids: set[str] = set()
        self._launch_lock = threading.RLock()
        self._has_resources = self._is_closed = self._is_limit_reported = False

    def launch_instance(self, user_data: str) -> str:
        """Launch an instance with `user_data` once fewer than `max_instances` are running, and return its id."""
        instance_id = poll_until(lambda: self._launch_if_below_limit(user_data), 60 * self._settings.minutes)
        if not instance_id:
            raise SandboxError(
                "The instance limit stayed reached", fix="close a sandbox, or raise SIM2REAL_EC2_MAX_INSTANCES"
            )
        return instance_id

    def create_lifetime_alarm(self, instance_id: str) -> None:
        """Create a CloudWatch alarm that terminates the instance after `settings.minutes`.

        EC2 reports the metric every minute regardless of the guest's state, so the number of data points measures time.
        """
        minutes, partition = self._settings.minutes, self._account.clients["ec2"].meta.partition
        tags = cleanup.build_tags(self._account, self.run_id, 2 * minutes)
        with self._launch_lock:  # Without the lock, `close` could miss the alarm.
            self._check_open()
            self._account.call_api(
                "cloudwatch:PutMetricAlarm",
                AlarmName=cleanup.format_alarm_name(self._account, instance_id),
                AlarmDescription=f"Ends a sim2real sandbox after {minutes} minutes. Expires {tags[-1]['Value']}",
                Namespace="AWS/EC2",
                MetricName="StatusCheckFailed",
                Dimensions=[{"Name": "InstanceId", "Value": instance_id}],
                Statistic="Maximum",
                ComparisonOperator="GreaterThanOrEqualToThreshold",
                Threshold=0,
                Period=60,
                DatapointsToAlarm=minutes,
                EvaluationPeriods=2 * minutes,  # A missing report then only delays it by a minute.
                TreatMissingData="notBreaching",
                AlarmActions=[f"arn:{partition}:automate:{self._account.region}:ec2:terminate"],
                Tags=tags,
            )

    def describe_instance(self, instance_id: str) -> Any:
        def fetch_description() -> Any:
            reservations = self._account.call_with_retries("ec2:DescribeInstances", InstanceIds=[instance_id])[
                "Reservations"
            ]
            return reservations and reservations[0]["Instances"][0]

        if not (description := poll_until(fetch_description, aws.CONSISTENCY_TIMEOUT_SECONDS)):
            raise SandboxError(f"AWS does not list the instance {instance_id}", fix="run it again")
        return description

    def describe_if_running(self, instance_id: str) -> Any:
        """Return the instance's description, or None while it is pending. Raises SandboxError if it has stopped."""
        self._check_open()
        description = self.describe_instance(instance_id)
        if description["State"]["Name"] not in ("pending", "running"):
            reason = description.get("StateReason", {}).get("Message", "no reason given")
            raise SandboxError(
                f"The instance {instance_id} ended as it started ({reason})", fix="check the image and the type"
            )
        return description if description["State"]["Name"] == "running" else None

    def wait_for_address(self, instance_id: str) -> str:
        key = "PrivateIpAddress" if self._settings.private else "PublicIpAddress"
        if not (
            address := poll_until(lambda: (self.describe_if_running(instance_id) or {}).get(key), START_TIMEOUT_SECONDS)
        ):
            raise SandboxError(
                f"The instance {instance_id} did not start with an address", fix="check SIM2REAL_EC2_SUBNET"
            )
        return str(address)

    def isolate_instance(self, instance_id: str) -> None:
        """Disable the instance's outbound traffic and metadata service, and wait until AWS confirms both."""
        group = self._group_ids["sealed"]
        self._account.call_with_retries("ec2:ModifyInstanceAttribute", InstanceId=instance_id, Groups=[group])
        self._account.call_with_retries(
            "ec2:ModifyInstanceMetadataOptions", InstanceId=instance_id, HttpEndpoint="disabled"
        )

        def is_isolated() -> bool:
            description = self.describe_instance(instance_id)
            metadata = description.get("MetadataOptions", {})
            rules = self._account.call_with_retries("ec2:DescribeSecurityGroups", GroupIds=[group])["SecurityGroups"][0]
            return (
                [resource["GroupId"] for resource in description["SecurityGroups"]] == [group]
                and not rules["IpPermissionsEgress"]
                and (metadata.get("HttpEndpoint"), metadata.get("State")) == ("disabled", "applied")
                and not description.get("IamInstanceProfile")
            )

        if not poll_until(is_isolated, aws.CONSISTENCY_TIMEOUT_SECONDS):
            raise SandboxError(
                f"Refusing to use {instance_id}, which still has outbound traffic, metadata or a role",
                fix="exempt instances tagged sim2real:owner from whatever adds these in your account",
            )

    def read_console(self, instance_id: str) -> str:
        """Return the instance's serial console output, or an empty string."""
        for options in ({"Latest": True}, {}):  # Only Nitro instances support `Latest`.
            with suppress(AwsError):
                return str(
                    self._account.call_api("ec2:GetConsoleOutput", InstanceId=instance_id, **options).get("Output", "")
                )
        return ""

    def terminate_instance(self, instance_id: str) -> None:
        if instance_id in self._instance_ids:
            with suppress(AwsError):  # `close` retries, and reports a failure.
                cleanup.terminate_instance(self._account, instance_id)
                self._instance_ids.discard(instance_id)

    def close(self) -> None:
        """Terminate every instance and delete the security groups. A failure is reported through `progress`."""
        self._is_closed = True
        with self._launch_lock:
            if not self._has_resources:
                return
            try:
                self._remove_all_resources()
            except AwsError as error:
                remaining = ", ".join(sorted(self._instance_ids)) or "security groups"
                self._progress(f"Could not remove {remaining}; `sim2real clean` does once they expire. {error}")

    def _remove_all_resources(self) -> None:
        for instance_id in list(self._instance_ids):
            self.terminate_instance(instance_id)
        # After Ctrl-C or a lost response, a resource may exist whose id was never received.
        self._instance_ids |= {
            resource["InstanceId"] for resource in cleanup.list_instances(self._account, self.run_id)
        }
        for instance_id in list(self._instance_ids):
            cleanup.terminate_instance(self._account, instance_id)
            self._instance_ids.discard(instance_id)
        groups = {
            *self._group_ids.values(),
            *(resource["GroupId"] for resource in cleanup.list_security_groups(self._account, self.run_id)),
        }

        def delete_groups() -> bool:
            groups.difference_update([group for group in groups if cleanup.delete_security_group(self._account, group)])
            return not groups

        if not delete_groups():
            self._progress("The instances are terminating. Waiting to delete their security groups, which cost nothing")
        if poll_until(delete_groups, SHUTDOWN_TIMEOUT_SECONDS):
            cleanup.get_run_marker(self._account, self.run_id).unlink(missing_ok=True)
        self._has_resources = False

    def _check_open(self) -> None:
        if self._is_closed:
            raise SandboxError("This backend is closed", fix="open another")

    def _launch_if_below_limit(self, user_data: str) -> str | None:
        with self._launch_lock:
            self._check_open()
            # Other runs and workers count too. Our newest instances may not be listed yet.
            listed_ids = {
                resource["InstanceId"]
                for resource in cleanup.list_instances(self._account)
                if not cleanup.is_expired(resource)
            }
            if (count := len(listed_ids | self._instance_ids)) >= self._settings.max_instances:
                if not self._is_limit_reported:
                    self._progress(f"Waiting for one of your {count} instances to end (SIM2REAL_EC2_MAX_INSTANCES)")
                self._is_limit_reported = True
                return None
            self._has_resources = True
            self._prepare_groups()
            cleanup.get_run_marker(self._account, self.run_id).touch()
            *other_subnets, last_subnet = self._plan.subnets
            for subnet in other_subnets:
                try:
                    return self._run_instance(subnet, user_data)
                except AwsError as error:
                    if error.code not in _ZONE_SPECIFIC_ERROR_CODES:
                        raise
            return self._run_instance(last_subnet, user_data)

    def _prepare_groups(self) -> None:
        """Create the security groups for booting and isolated instances, or extend their expiry."""
        tags = cleanup.build_tags(self._account, self.run_id, self._settings.minutes + GROUP_GRACE_MINUTES)
        if self._group_ids:
            self._account.call_with_retries("ec2:CreateTags", Resources=list(self._group_ids.values()), Tags=tags)
        # While it boots, an instance may fetch packages. No command has run by then.
        for role, ports in (("booting", (80, 443)), ("sealed", ())):
            if role not in self._group_ids:
                self._group_ids[role] = self._create_group(role, ports, tags)

    def _create_group(self, role: str, outbound_ports: tuple[int, ...], tags: list[dict[str, str]]) -> str:
        call = self._account.call_with_retries
        group: str = call(
            "ec2:CreateSecurityGroup",
            GroupName=f"sim2real-{self.run_id}-{role}-{secrets.token_hex(2)}",
            Description=f"A {role} sim2real sandbox",
            VpcId=self._plan.vpc,
            TagSpecifications=[{"ResourceType": "security-group", "Tags": tags}],
        )["GroupId"]
        call(
            "ec2:AuthorizeSecurityGroupIngress", GroupId=group, IpPermissions=[_build_tcp_rule(22, self._plan.ssh_from)]
        )
        if default_rules := call("ec2:DescribeSecurityGroups", GroupIds=[group])["SecurityGroups"][0][
            "IpPermissionsEgress"
        ]:
            call("ec2:RevokeSecurityGroupEgress", GroupId=group, IpPermissions=default_rules)
        if outbound_ports:
            rules = [_build_tcp_rule(port, "0.0.0.0/0") for port in outbound_ports]
            call("ec2:AuthorizeSecurityGroupEgress", GroupId=group, IpPermissions=rules)
        return group

    def _run_instance(self, subnet: str, user_data: str) -> str:
        tags = cleanup.build_tags(self._account, self.run_id, self._settings.minutes)
        interface = {"DeviceIndex": 0, "SubnetId": subnet, "Groups": [self._group_ids["booting"]]}
        interface |= {"AssociatePublicIpAddress": not self._settings.private, "DeleteOnTermination": True}
        reply = self._account.call_with_retries(
            "ec2:RunInstances",
            ImageId=self._plan.image,
            InstanceType=self._settings.type,
            MinCount=1,
            MaxCount=1,
            UserData=user_data,
            NetworkInterfaces=[interface],
            BlockDeviceMappings=self._plan.disks,
            InstanceInitiatedShutdownBehavior="terminate",
            MetadataOptions={"HttpEndpoint": "enabled", "HttpTokens": "required", "HttpPutResponseHopLimit": 1},
            TagSpecifications=[
                {"ResourceType": resource_type, "Tags": tags}
                for resource_type in ("instance", "volume", "network-interface")
            ],
        )
        instance_id: str = reply["Instances"][0]["InstanceId"]
        self._instance_ids.add(instance_id)
        return instance_id
