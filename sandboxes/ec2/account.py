"""Wraps AWS API calls with pagination, retries and error messages that name a fix."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import boto3
from botocore import exceptions
from botocore.config import Config
lazy from tenacity import Retrying, retry_if_exception, retry_if_result, stop_after_delay, wait_fixed

from sim2real.errors import SandboxError
from sim2real.sandboxes.channel import sanitize_message

POLL_INTERVAL_SECONDS = 2.0
CONSISTENCY_TIMEOUT_SECONDS = 120.0
"""How long a new or changed resource may take to become visible in AWS's eventually consistent API."""

_CREDENTIALS_FIX = "run `aws configure` or `aws sso login`, or set AWS_PROFILE"
_NOT_YET_VISIBLE_CODES = ("InvalidInstanceID.NotFound", "InvalidGroup.NotFound", "IncorrectInstanceState")
_FIX_BY_ERROR_CODE = {
    "UnauthorizedOperation|AccessDenied.*": "grant the IAM policy in docs/ec2.md",
    "AuthFailure|InvalidClientTokenId|ExpiredToken.*|SignatureDoesNotMatch|RequestExpired": _CREDENTIALS_FIX,
    "RequestLimitExceeded|Throttling.*": "AWS is throttling this account, so lower --jobs or try later",
    "Insufficient.*Capacity|Unsupported": "try later, or set another SIM2REAL_EC2_TYPE or SIM2REAL_EC2_REGION",
    "(Vcpu|Instance)LimitExceeded": "lower SIM2REAL_EC2_MAX_INSTANCES, or raise the account's EC2 quota",
    "InvalidSubnet.*|InsufficientFreeAddressesInSubnet": "set SIM2REAL_EC2_SUBNET to a subnet of this region with room",
    "InvalidAMIID.*": "give --image the id of an AMI in this region",
    "InvalidInstanceType.*": "set SIM2REAL_EC2_TYPE to a type that this region offers",
    "OptInRequired|PendingVerification|Blocked": "enable this region and EC2 for the account",
    ".*LimitExceeded": "run `sim2real clean --sandbox ec2`, or raise that quota",
}


class AwsError(SandboxError):
    """A failed AWS call. `code` is AWS's error code, if it returned one."""

    def __init__(self, message: str, code: str = "", *, fix: str | None = None) -> None:
        super().__init__(message, fix=fix)
        self.code = code


@contextmanager
def _translate_aws_errors(action: str) -> Iterator[None]:
    try:
        yield
    except exceptions.ClientError as error:
        code, text = (str(error.response.get("Error", {}).get(key, "")) for key in ("Code", "Message"))
        fix = next((fix for codes, fix in _FIX_BY_ERROR_CODE.items() if re.fullmatch(codes, code)), "see docs/ec2.md")
        reason = sanitize_message(text.partition("Encoded authorization")[0])[:200]
        raise AwsError(f"AWS refused {action} ({code}, {reason})", code, fix=fix) from error
    except (exceptions.ConnectionError, exceptions.HTTPClientError) as error:
        raise AwsError(
            f"Cannot reach AWS ({sanitize_message(error)})", fix="check the network and the region's name"
        ) from error
    except exceptions.ParamValidationError as error:
        raise AwsError(
            f"Cannot call {action} ({sanitize_message(error)})", fix="check the SIM2REAL_EC2_ settings"
        ) from error
    except exceptions.BotoCoreError as error:
        raise AwsError(
            f"There are no usable AWS credentials ({sanitize_message(error)})", fix=_CREDENTIALS_FIX
        ) from error


class AwsAccount:
    """The API clients for one region of the caller's account. It is thread-safe."""

    def __init__(self, region: str | None) -> None:
        # botocore backs off on throttling, and gives each launch a token so that a retry cannot launch twice.
        config = Config(retries={"mode": "standard", "total_max_attempts": 8}, connect_timeout=10, read_timeout=30)
        with _translate_aws_errors("a session"):
            session = boto3.Session(region_name=region or os.environ.get("AWS_REGION") or None)
            if not session.region_name:
                raise AwsError("No AWS region is set", fix="set SIM2REAL_EC2_REGION, such as to us-east-1")
            self.region = session.region_name
            self.clients: dict[str, Any] = {
                "ec2": session.client("ec2", config=config),
                "cloudwatch": session.client("cloudwatch", config=config),
                "sts": session.client("sts", config=config),
            }

    @cached_property
    def owner_id(self) -> str:
        """A hash of the caller's user or role, for tags. It omits the session name, which may change at each login."""
        arn = self.call_api("sts:GetCallerIdentity")["Arn"]
        return hashlib.sha256(re.sub(r"(:assumed-role/[^/]+)/.*", r"\1", arn).encode()).hexdigest()[:16]

    def call_api(self, action: str, **parameters: Any) -> Any:
        """Call `action`, written `service:Operation` as in an IAM policy, and return the response with all pages
        merged.
        """
        service, name = action.split(":")
        client = self.clients[service]
        method = next(method for method, api in client.meta.method_to_api_mapping.items() if api == name)
        with _translate_aws_errors(action):
            if client.can_paginate(method):
                return client.get_paginator(method).paginate(**parameters).build_full_result()
            return getattr(client, method)(**parameters)

    def call_with_retries(self, action: str, **parameters: Any) -> Any:
        """Call `action` like `call_api`, and retry while a new resource in `parameters` is not yet visible."""
        retrying = Retrying(
            retry=retry_if_exception(
                lambda error: isinstance(error, AwsError) and error.code in _NOT_YET_VISIBLE_CODES
            ),
            stop=stop_after_delay(CONSISTENCY_TIMEOUT_SECONDS),
            wait=wait_fixed(POLL_INTERVAL_SECONDS),
            reraise=True,
        )
        return retrying(self.call_api, action, **parameters)


def poll_until[Value](attempt: Callable[[], Value | None], timeout: float) -> Value | None:
    """Call `attempt` until it returns a true value, and return that value. Return None after `timeout` seconds."""
    retrying = Retrying(
        retry=retry_if_result(lambda value: not value),
        stop=stop_after_delay(timeout),
        wait=wait_fixed(POLL_INTERVAL_SECONDS),
        retry_error_callback=lambda _: None,
    )
    return retrying(attempt)


def build_filters(conditions: dict[str, Any]) -> list[dict[str, Any]]:
    """Return `conditions`, which maps each filter name to one value or a list, as an EC2 `Filters` parameter."""
    return [
        {"Name": name, "Values": value if isinstance(value, list) else [value]} for name, value in conditions.items()
    ]
