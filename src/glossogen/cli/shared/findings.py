"""Printing what the validator and the linter found."""

from collections.abc import Sequence

from typer import Exit

from glossogen.cli.shared.output import print_json, say
from glossogen.support.text import counted
from glossogen.testing.validation.findings import Finding

_STYLES = {"error": "red", "warning": "yellow", "advice": ""}


def print_findings(subject: str, findings: Sequence[Finding], *, as_json: bool) -> None:

    errors, warnings = (sum(each.severity == kind for each in findings) for kind in ("error", "warning"))
    if as_json:
        print_json({"passed": not errors, "findings": findings})
    else:
        for each in findings:
            when = f" ({each.when})" if each.when else ""
            say(f"{each.severity}: {each.place}: {each.problem}{when}", _STYLES[each.severity])
            say(f"  {each.mend}")
        counts = [counted(n, noun) for n, noun in ((errors, "error"), (warnings, "warning")) if n]
        say(f"{subject}: {', '.join(['failed' if errors else 'passed', *counts])}.", "bold")
    if errors:
        raise Exit(1)
