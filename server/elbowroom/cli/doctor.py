"""`doctor`: prints each finding as it is made."""

import json
import time
from argparse import Namespace
from dataclasses import asdict
from itertools import groupby

from elbowroom import hosts
from elbowroom.hosts import received
from elbowroom.setup import doctor
from elbowroom.setup.findings import PROBLEM
from elbowroom.text import age, count, printable


def run(arguments: Namespace) -> int:
    if arguments.hooks:
        return _list_received(arguments.json)
    findings = []
    for finding in doctor.examine(arguments.folder, arguments.repair):
        findings.append(finding)
        if not arguments.json:
            print(printable(f"{finding.status:9}{finding.subject}: {finding.message}"), flush=True)
            if finding.remedy:
                print(printable(f"{'':9}{finding.remedy}"))
    problems = sum(finding.status == PROBLEM for finding in findings)
    if arguments.json:
        print(json.dumps({"ok": not problems, "findings": [*map(asdict, findings)]}, indent=2))
    else:
        print(f"\n{count(problems, 'problem')}." if problems else "\nNo problem found.")
    return 1 if problems else 0


def _list_received(as_json: bool) -> int:
    found = sorted(received.shapes(), key=lambda each: (each[0].host, each[0].is_understood))
    if as_json:
        listed = [shape._asdict() | {"last_at": at} for shape, at in found]
        print(json.dumps({"received": listed}, indent=2))
        return 0
    for host, of_host in groupby(found, lambda each: each[0].host):
        print(f"{hosts.load(host).SETUP['title']}:")
        for shape, at in of_host:
            version = f", version {shape.version}" if shape.version else ""
            name, mark = f"{shape.event} {shape.tool}".strip(), "ok" if shape.is_understood else "?"
            print(f"  {mark:4}{name}: {shape.meaning} ({age(time.time() - at)} ago{version})")
            for title, names in (("fields", shape.fields), ("arguments", shape.arguments)):
                if names:
                    print(f"      {title}: {' '.join(names)}")
    unknown = sum(not shape.is_understood for shape, _ in found)
    print(
        f"\n{count(len(found), 'kind')} of payload, {unknown} not fully understood (marked ?). "
        "Only names are listed, and no prompt, path or text."
        if found
        else "No hook has run in a repository that is set up. Give an agent a prompt in one."
    )
    return 0
