"""Printing what the gym found."""

from collections.abc import Sequence

from glossogen.cli.shared.output import print_table, say
from glossogen.gym.calibration import Calibration
from glossogen.gym.comparison import ALL, Change, Comparison
from glossogen.gym.gate import GateStatus
from glossogen.gym.rates import Rate, task_name
from glossogen.gym.report import HALF_SIZE, AgentReport, Cell, Report
from glossogen.gym.search import Sizing
from glossogen.gym.tiers import band_of
from glossogen.gym.trial import Trial
from glossogen.support.text import counted, dollars

_RATE_HEADERS = ("Passed", "Rate", "95% interval")
_MARKS = {True: "holds", False: "fails", None: "open"}


def one_line(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= 240 else text[:237] + "..."


def _percent(rate: float | None) -> str:
    return "-" if rate is None else f"{rate:.0%}"


def _span(low: float, high: float) -> str:
    return f"{low * 100:.0f}-{high:.0%}"


def _task(tier: str, scenario_id: str, size: int | None) -> str:
    return f"{tier} {task_name(scenario_id, size)}"


def _rate_cells(rate: Rate) -> list[str]:
    interval = _span(rate.interval.low, rate.interval.high) if rate.scored else "-"
    return [f"{rate.passed}/{rate.scored}", _percent(rate.rate), interval]


def print_report(report: Report) -> None:
    def row(cell: Cell) -> list[str]:
        return [cell.name, *_rate_cells(cell.rate), _percent(cell.pass_k), cell.rate.unscored_in_words]

    headers = [*_RATE_HEADERS, f"pass^{report.k}", "Not counted"]
    for agent in report.agents:
        say(agent.shown_as, "bold")
        _print_setup(agent)
        rows = [row(cell) for cell in agent.by_scenario]
        for title, cells in (("Tier", agent.by_tier), ("Strategy", agent.by_strategy)):
            rows += [[""], [title], *map(row, cells)] if cells else []
        if rows:
            print_table(["Scenario", *headers], rows, right=(1, 2, 3, 4))
        say()
    print_half_sizes(report)
    overall = [[agent.shown_as, *row(agent.overall)[1:]] for agent in report.agents]
    if any(agent.overall.rate.tried for agent in report.agents):
        print_table(["Agent", *headers], overall, right=(1, 2, 3, 4))
        say(f"\npass^{report.k} is the chance that {counted(report.k, 'trial')} of one scenario all pass.")
    for caveat in report.caveats:
        say(caveat)


def print_half_sizes(report: Report) -> None:
    rows = [
        [
            agent.shown_as,
            each.scenario_id,
            each.in_words,
            each.interval_in_words,
            str(each.rate.scored),
            each.rate.unscored_in_words,
        ]
        for agent in report.agents
        for each in agent.half_sizes
    ]
    if rows:
        print_table(
            ["Agent", "Scenario", "50% size", "95% interval", "Trials", "Not counted"], rows, right=(2, 3, 4)
        )
        say(f"\n{HALF_SIZE}\n")


def print_sizings(sizings: Sequence[Sizing]) -> None:
    rows = [
        [
            f"{each.tier} {sizing.scenario_id}",
            _span(*band_of(each.tier)),
            f"{each.size:,}",
            _percent(each.rate),
            _span(each.interval.low, each.interval.high),
            str(each.trials),
            "saved" if each.is_found else "not saved: no size is known to be in the band",
        ]
        for sizing in sizings
        for each in sizing.landings
    ]
    headers = ["Scenario", "Band", "Size", "Estimated rate", "95% interval", "New trials", ""]
    print_table(headers, rows, right=(1, 2, 3, 4, 5))
    say()


def _print_setup(agent: AgentReport) -> None:
    for profile in agent.profiles:
        what = ": ".join(filter(None, [profile.kind, profile.description]))
        prompt = profile.system_prompt or ("none" if profile.is_program else "unknown")
        say(one_line(f"{what}. System prompt: {prompt}. Context: {profile.context or 'unknown'}."))
    for note in agent.notes:
        say(f"Note: {one_line(note)}")
    if agent.cost_usd != 0:
        say(f"Model calls: {dollars(agent.cost_usd)}.")


def print_calibrations(calibrations: Sequence[Calibration]) -> None:
    rows = [
        [
            _task(each.tier, each.scenario_id, each.size),
            str(each.agents),
            _percent(each.share),
            _span(each.interval.low, each.interval.high) if each.interval else "-",
            f"{each.rate.passed}/{each.rate.scored}",
            each.rate.unscored_in_words,
            _span(*each.band),
            {True: "yes", False: "no", None: "-"}[each.in_band],
            each.advice_in_words,
            each.evidence_in_words,
        ]
        for each in calibrations
    ]
    headers = ["Scenario", "Agents", "Pass", "95% interval", "Trials", "Not counted"]
    headers += ["Band", "In it", "Advice", "Evidence"]
    print_table(headers, rows, right=(1, 2, 3, 4, 6))
    say()
    if any(each.is_thin and each.evidence_in_words for each in calibrations):
        say("Thin evidence: the interval holds 20% or 80%, so the advice may be chance.")
    if any(each.programs for each in calibrations):
        say("Some of these agents are programs, which say little about how hard a model finds a task.")


def print_comparison(comparison: Comparison) -> None:
    def side(rate: Rate) -> str:
        return f"{rate.passed}/{rate.scored}" + (f" ({rate.unscored_in_words})" if rate.unscored else "")

    def finding(change: Change) -> str:
        if change.status == "lower":
            return "lower, but too few trials to test" if change.p is None else "lower, not significantly"
        if change.status == "no_verdict":
            return "more trials without a verdict" if change.before.scored else "no verdict"
        return "REGRESSION" if change.status == "regression" else "not lower"

    changes = [*comparison.changes, *comparison.overall]
    rows = [
        [
            "all scenarios" if change.tier == ALL else _task(change.tier, change.scenario_id, change.size),
            change.agent or "all agents",
            side(change.before),
            side(change.after),
            "-" if change.p is None else f"{change.p:.2g}",
            finding(change),
        ]
        for change in changes
    ]
    print_table(["Scenario", "Agent", "Baseline", "Batch", "Adjusted p", ""], rows, right=(2, 3, 4))
    regressed = dict.fromkeys(
        "the scenarios together" if each.tier == ALL else each.scenario_id
        for each in changes
        if each.status == "regression"
    )
    conclusions = {
        0: f"No significant regression at alpha {comparison.alpha:g}.",
        1: f"Significant regression in {', '.join(regressed)}.",
        3: "No verdict: more trials went without one than in the baseline, or one side has none."
        if changes
        else "No verdict: the two share no scenario.",
    }
    say("\n" + conclusions[comparison.exit_code], "bold")
    for caveat in comparison.caveats:
        say(caveat)


def print_gate(status: GateStatus, *, is_admitted: bool) -> None:
    attempt = f" This was attempt {status.attempts}." if status.attempts > 1 else ""
    say(f"{status.shown_as}: {status.answer}: {status.reason}.{attempt}", "bold")
    rates = (*status.by_scenario.items(), ("all", status.rate))
    rows = [[name, *_rate_cells(rate), rate.unscored_in_words] for name, rate in rates]
    print_table(["Scenario", *_RATE_HEADERS, "Not counted"], rows, right=(1, 2, 3))
    say(f"{status.target} is admitted to the bus.\n" if is_admitted else "")


def print_findings(trial: Trial) -> None:
    rows = [[_MARKS[each.passed], each.criterion, each.reason, each.by] for each in trial.findings]
    if rows:
        print_table(["", "Criterion", "Reason", "By"], rows)
    else:
        say(f"{trial.outcome}: {trial.reason}")


def print_trial(trial: Trial) -> None:
    """The agent's text is set off by a margin, so that it cannot pass for ours."""
    say(f"===== {trial.trial_id}: {trial.agent} on {trial.scenario_id}: {trial.outcome}", "bold")
    for title, text in trial.passages:
        say(one_line(title), "bold")
        say("\n".join(f"  | {line}" for line in text.splitlines()))
    print_findings(trial)
    for earlier in trial.history:
        say(
            one_line(
                f"Until a {earlier.ended_by} on {earlier.until:%Y-%m-%d}: {earlier.outcome}: {earlier.reason}"
            )
        )
    say()
