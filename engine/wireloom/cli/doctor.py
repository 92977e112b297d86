"""Check this machine's set-up and servers, and say how to get what is missing."""

import argparse

from wireloom.cli import DONE, FAILED
from wireloom.doctor import Finding, examine


def arguments(parser: argparse.ArgumentParser) -> None:
    pass


def finding_line(finding: Finding) -> str:
    mark = "✓" if finding.works else "-" if finding.optional else "✗"
    return f"{mark} {finding.subject:<12} {finding.text}"


def main(args: argparse.Namespace) -> int:
    healthy = True
    for finding in examine():
        print(finding_line(finding), flush=True)
        healthy &= finding.works or finding.optional
    return DONE if healthy else FAILED
