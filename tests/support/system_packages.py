"""Installs the Debian packages that the test infrastructure needs. It requires root."""

import shutil
import subprocess


def list_missing_packages(packages_by_program):
    return [package for program, package in packages_by_program.items() if not shutil.which(program)]


def install_missing_packages(packages_by_program):
    if packages := list_missing_packages(packages_by_program):
        subprocess.run(["apt-get", "-qq", "update"], check=True)
        options = ["-y", "-qq", "--no-install-recommends", "-o", "DPkg::Lock::Timeout=300"]
        subprocess.run(["apt-get", "install", *options, *packages], check=True)
