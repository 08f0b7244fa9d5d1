"""Trials as JUnit XML: a suite for each agent, and a case for each trial."""

import re
from collections import Counter
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from glossogen.gym.rates import by_agent
from glossogen.gym.trial import Trial

_ELEMENTS = {"fail": "failure", "no_reply": "error", "error": "error", "needs_review": "skipped"}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_LONGEST_REPLY = 10_000


def junit_xml(trials: Sequence[Trial]) -> str:
    root = Element("testsuites", _totals(trials), name="glossogen gym")
    for own in by_agent(trials).values():
        suite = SubElement(root, "testsuite", _totals(own), name=own[0].agent)
        numbers: Counter[str] = Counter()
        for trial in own:
            numbers[trial.scenario_id] += 1
            name = f"{trial.scenario_id} #{numbers[trial.scenario_id]}"
            case = SubElement(
                suite, "testcase", classname=trial.agent, name=name, time=str(trial.seconds or 0)
            )
            if trial.outcome in _ELEMENTS:
                detail = SubElement(
                    case, _ELEMENTS[trial.outcome], message=f"{trial.outcome}: {trial.reason}"
                )
                detail.text = "\n".join(f"{each.criterion}: {each.reason}" for each in trial.findings)
            SubElement(case, "system-out").text = (trial.reply or "")[:_LONGEST_REPLY]
    indent(root)
    return _NOT_IN_XML.sub("\ufffd", tostring(root, encoding="unicode", xml_declaration=False)) + "\n"


def _totals(trials: Sequence[Trial]) -> dict[str, str]:
    kinds = Counter(_ELEMENTS.get(trial.outcome) for trial in trials)
    counts = {
        "tests": len(trials),
        "failures": kinds["failure"],
        "errors": kinds["error"],
        "skipped": kinds["skipped"],
    }
    return {name: str(count) for name, count in counts.items()}
