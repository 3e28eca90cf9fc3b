"""Printing the outcomes."""

import json

from .verdict import VERDICTS, Outcome


def as_table(outcomes: list[Outcome], problems: list[str]) -> str:
    failing = [outcome for outcome in outcomes if not outcome.passed]
    rows = [(o.case.name, o.case.tier, o.case.expect, o.verdict, o.reasons[0]) for o in failing]
    lines = []
    if rows:
        rows.insert(0, ("CASE", "TIER", "EXPECT", "VERDICT", "REASON"))
        width = max(len(row[0]) for row in rows)
        for name, tier, expect, verdict, reason in rows:
            reason = " ".join(reason.split())[:200]
            lines.append(f"{name:{width}}  {tier:4}  {expect:6}  {verdict:7}  {reason}")
    lines += [f"false alarm: {o.case.name}/{o.manual[0]}" for o in outcomes if o.false_alarm]
    lines += [f"tool problem: {problem}" for problem in problems]
    totals = _totals(outcomes, problems)
    score = f"{totals.pop('passed')}/{totals.pop('cases')} passed"
    counts = ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in totals.items())
    return "\n".join([*lines, f"{score}: {counts}"])


def as_json(outcomes: list[Outcome], problems: list[str]) -> str:
    cases = [
        {
            "name": outcome.case.name,
            "tier": outcome.case.tier,
            "language": outcome.case.language,
            "direction": outcome.case.direction,
            "expect": outcome.case.expect,
            "verdict": outcome.verdict,
            "passed": outcome.passed,
            "reasons": outcome.reasons,
            "manual": outcome.manual,
        }
        for outcome in outcomes
    ]
    report = {"cases": cases, "tool_problems": problems, "totals": _totals(outcomes, problems)}
    return json.dumps(report, indent=2)


def _totals(outcomes: list[Outcome], problems: list[str]) -> dict[str, int]:
    return {
        "cases": len(outcomes),
        "passed": sum(outcome.passed for outcome in outcomes),
        **{verdict: sum(o.verdict == verdict for o in outcomes) for verdict in VERDICTS},
        "false_alarms": sum(outcome.false_alarm for outcome in outcomes),
        "tool_problems": len(problems),
    }
