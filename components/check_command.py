"""`agent-workshop check PACK`: validate a pack, and run its exercises and its project."""

import argparse
import sys
import textwrap
from collections.abc import Sequence

from components.admin.pack_check import check_active_pack
from components.common.errors import WorkshopError
from components.course import COURSE
from components.curriculum.pack_validation import validate_pack
from components.packs.active import ACTIVE_PACK
from components.startup import disable_langsmith_tracing


def main(arguments: Sequence[str]) -> int:
    """Print each finding. Return the exit status, which is 1 if any check failed."""
    parser = argparse.ArgumentParser(
        "agent-workshop check", description="Validate a pack, and run its project's cases."
    )
    parser.add_argument("pack", help="a directory, or the name of one in packs/")
    pack_name = parser.parse_args(arguments).pack
    disable_langsmith_tracing()
    try:
        ACTIVE_PACK.refresh(pack_name, validate=lambda: validate_pack(COURSE))
        findings = check_active_pack(COURSE).findings
    except WorkshopError as error:
        print(f"FAIL {error.cause}\n     {error.next_step}".rstrip())
        return 1
    for finding in findings:
        print(f"{'FAIL' if finding.problems else 'pass'} {finding.title}: {finding.summary}")
        for problem in finding.problems:
            print(textwrap.indent(problem, " " * 5))
    return int(any(finding.problems for finding in findings))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
