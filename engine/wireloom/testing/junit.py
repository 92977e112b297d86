"""Results in JUnit's XML, which CI servers show."""

import re
from collections.abc import Mapping, Sequence
from xml.etree import ElementTree

from wireloom.testing.runner import Trial

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def junit_xml(suites: Mapping[str, Sequence[tuple[str, Trial]]]) -> bytes:
    """A suite for each graph, of trials with their titles."""
    root = ElementTree.Element("testsuites")
    for graph, trials in suites.items():
        suite = ElementTree.SubElement(
            root,
            "testsuite",
            name=graph,
            tests=str(len(trials)),
            failures=str(sum(bool(trial.faults) for _, trial in trials)),
            errors="0",
            time=f"{sum(trial.seconds for _, trial in trials):.3f}",
        )
        for title, trial in trials:
            time = f"{trial.seconds:.3f}"
            case = ElementTree.SubElement(suite, "testcase", classname=graph, name=title, time=time)
            if trial.faults:
                kind = "stale recording" if trial.stale else "unexpected result"
                failure = ElementTree.SubElement(
                    case, "failure", message=trial.faults[0], type=kind
                )
                failure.text = "\n".join(trial.faults)
    ElementTree.indent(root)
    text = _NOT_IN_XML.sub("\ufffd", ElementTree.tostring(root, "unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'.encode()
