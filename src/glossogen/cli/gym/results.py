"""The gym commands that read results."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option

from glossogen.cli.gym import flags as flags
from glossogen.cli.shared.flags import Json
from glossogen.support.errors import InputError, unknown_name

if TYPE_CHECKING:
    from glossogen.gym.results import Results
    from glossogen.gym.trial import Trial

OnlyScenarios = Annotated[
    list[str] | None, Option("--scenario", metavar="ID", help="Only this one. Repeatable.")
]


def _trials(folder: Path, label: str | None, scenario_ids: list[str] | None = None) -> list["Trial"]:
    from glossogen.gym.results import Results, labelled

    if not (trials := Results(folder).trials()):
        raise InputError(f"{folder} holds no trials. Make some with glossogen gym run, or give --results.")
    trials = trials if label is None else labelled(trials, label)
    known = {trial.scenario_id for trial in trials}
    if unknown := [name for name in scenario_ids or () if name not in known]:
        raise InputError(*(unknown_name("scenario", name, known) for name in unknown))
    return [trial for trial in trials if not scenario_ids or trial.scenario_id in scenario_ids]


def report(
    label: flags.OnlyLabel = None,
    scenario_ids: OnlyScenarios = None,
    k: Annotated[int, Option("--k", metavar="N", min=1, help="The k of pass^k.")] = 3,
    results_dir: flags.ResultsDir = flags.DEFAULT_RESULTS,
    html: Annotated[
        bool, Option("--html", help="Write the dashboard as one HTML file to share, and print its path.")
    ] = False,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Where --html writes. [default: report.html in --results]")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show each agent's pass rates by scenario, tier and strategy."""
    from glossogen.cli.gym.tables import print_report
    from glossogen.cli.shared.output import print_json
    from glossogen.gym.report import build_report

    if html and as_json:
        raise InputError("--html and --json are two forms of the report. Choose one.")
    if out and not html:
        raise InputError("--out is where --html writes. Add --html.")
    trials = _trials(results_dir, label, scenario_ids)
    if html:
        from glossogen.cli.shared.reports import write_report
        from glossogen.server.reports import gym_report

        write_report(out or results_dir / "report.html", gym_report(trials, k))
    else:
        (print_json if as_json else print_report)(build_report(trials, k))


def calibrate(
    label: flags.OnlyLabel = None,
    scenario_ids: OnlyScenarios = None,
    apply: Annotated[bool, Option("--apply", help="Move generated scenarios as advised.")] = False,
    results_dir: flags.ResultsDir = flags.DEFAULT_RESULTS,
    as_json: Json = False,
) -> None:
    """Say whether each scenario is as hard as its tier claims."""
    from glossogen.cli.gym.tables import print_calibrations
    from glossogen.cli.shared.output import print_json, say
    from glossogen.gym import calibration
    from glossogen.gym.report import VARIES
    from glossogen.gym.results import Results

    found = calibration.calibrate(_trials(results_dir, label, scenario_ids))
    moved = calibration.apply_moves(found, Results(results_dir)) if apply else {}
    if as_json:
        print_json({"scenarios": found, "moved": moved})
        return
    print_calibrations(found)
    say(VARIES)
    advised = [each for each in found if each.next_tier]
    for each in advised if apply else ():
        if each.is_generated:
            say(f"Moved {each.scenario_id} to {each.next_tier}{', on thin evidence' * each.is_thin}.")
        else:
            say(f"{each.scenario_id} is not generated, so it stays. Edit it to change its difficulty.")
    if not apply and any(each.is_generated for each in advised):
        say("--apply moves the generated scenarios.")


def compare(
    label: Annotated[str, Argument(help="The batch to test: a label, or a batch id.", show_default=False)],
    baseline: Annotated[str, Option(metavar="LABEL", help="The batch to test it against.")],
    alpha: Annotated[
        float, Option(metavar="P", callback=flags.between_0_and_1, help="The significance level.")
    ] = 0.05,
    results_dir: flags.ResultsDir = flags.DEFAULT_RESULTS,
    as_json: Json = False,
) -> None:
    """Test a batch against a baseline. Exits 1 on a significant regression."""
    from glossogen.cli.gym.tables import print_comparison
    from glossogen.cli.shared.output import print_json
    from glossogen.gym import comparison

    before, after = _trials(results_dir, baseline), _trials(results_dir, label)
    if {trial.trial_id for trial in before} & {trial.trial_id for trial in after}:
        raise InputError(f"{label!r} and {baseline!r} share trials. Name two different batches.")
    found = comparison.compare(before, after, alpha)
    (print_json if as_json else print_comparison)(found)
    raise Exit(found.exit_code)


def review(
    trial_id: Annotated[str | None, Argument(help="Show this trial, or settle it.")] = None,
    verdict: Annotated[Literal["pass", "fail"] | None, Argument(help="Your verdict on it.")] = None,
    note: Annotated[str, Option(metavar="TEXT", help="Why.")] = "",
    results_dir: flags.ResultsDir = flags.DEFAULT_RESULTS,
    as_json: Json = False,
) -> None:
    """Settle the trials that need a person. In a terminal, it asks about each."""
    from glossogen.cli.gym.tables import print_trial
    from glossogen.cli.shared.output import print_json, say
    from glossogen.gym.results import Results
    from glossogen.gym.review import review_queue, settle
    from glossogen.support.text import counted

    results, trials = Results(results_dir), _trials(results_dir, None)
    if trial_id and verdict:
        settled = settle(results, trial_id, passed=verdict == "pass", note=note)
        print_json(settled) if as_json else say(f"{trial_id} is now a {verdict}.")
        return
    chosen = [trial for trial in trials if trial.trial_id == trial_id] if trial_id else review_queue(trials)
    if trial_id and not chosen:
        raise InputError(f"{results_dir} has no trial {trial_id!r}.")
    if as_json:
        print_json(chosen)
    elif chosen and not trial_id and sys.stdin.isatty():
        _ask_about(chosen, results, note)
    else:
        for trial in chosen:
            print_trial(trial)
        if not trial_id:
            how = " Settle one with: glossogen gym review TRIAL_ID pass|fail" * bool(chosen)
            say(f"{counted(len(chosen), 'trial')} to review.{how}")


def _ask_about(queue: list["Trial"], results: "Results", note: str) -> None:
    from glossogen.cli.gym.tables import print_trial
    from glossogen.gym.review import settle

    for number, trial in enumerate(queue, 1):
        print_trial(trial)
        answer = ""
        while answer not in ("p", "f", "s", "q"):
            try:
                answer = (
                    input(f"{number} of {len(queue)}: [p]ass, [f]ail, [s]kip or [q]uit? ").strip().lower()[:1]
                )
            except EOFError:
                return
        if answer == "q":
            return
        if answer != "s":
            settle(results, trial.trial_id, passed=answer == "p", note=note)
