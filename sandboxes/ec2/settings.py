"""The settings of the EC2 backend."""

import os
from ipaddress import IPv4Network

from pydantic import Field, ValidationError, field_validator

from sim2real.errors import InputError
from sim2real.sandboxes.channel import sanitize_message
from sim2real.schema.base import Model

PREFIX = "SIM2REAL_EC2_"


class Ec2Settings(Model):
    """The instance type, location and limits. Each field has a variable, such as SIM2REAL_EC2_MAX_INSTANCES."""

    region: str | None = Field(default=None, pattern=r"^[a-z]+(-[a-z0-9]+)+$")
    """By default, that of the AWS configuration."""
    type: str = "t3.small"
    subnet: str | None = None
    """By default, those of the default VPC."""
    max_instances: int = Field(default=8, ge=1, le=1000)
    minutes: int = Field(default=60, ge=5, le=720)
    """The maximum lifetime of an instance."""
    ssh_from: IPv4Network | None = None
    """By default, the caller's public address."""
    private: bool = False
    """Give instances no public address, and connect to their private one."""

    @field_validator("ssh_from")
    @classmethod
    def _validate_prefix_length(cls, network: IPv4Network | None) -> IPv4Network | None:
        if network and network.prefixlen < 24:
            raise ValueError("give your own address, or a range no wider than /24")
        return network

    @classmethod
    def from_environment(cls) -> Ec2Settings:
        """Return the settings from the SIM2REAL_EC2_ variables. Raises InputError for an unknown or invalid one."""
        variables = {
            name: value.strip() for name, value in os.environ.items() if name.startswith(PREFIX) and value.strip()
        }
        known_names = [PREFIX + field.upper() for field in cls.model_fields]
        if unknown_names := sorted(variables.keys() - known_names):
            raise InputError(
                f"There is no setting {sanitize_message(unknown_names[0])}", fix=f"use one of {', '.join(known_names)}"
            )
        try:
            return cls.model_validate({name.removeprefix(PREFIX).lower(): value for name, value in variables.items()})
        except ValidationError as error:
            problem = error.errors()[0]
            name = PREFIX + str(problem["loc"][0]).upper()
            raise InputError(
                f"{name} is {variables[name]!r}", fix=problem["msg"].removeprefix("Value error, ")
            ) from None
