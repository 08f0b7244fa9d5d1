"""Printing how a judge's verdicts compare with labels."""

from collections.abc import Sequence

from glossogen.authoring.staged import Verdict
from glossogen.cli.shared.output import print_json, say
from glossogen.evaluation.calls import Calls
from glossogen.evaluation.labelled_pairs import LabelledPair
from glossogen.support.statistics import cohens_kappa
from glossogen.support.text import to_json


def print_label_agreement(
    pairs: Sequence[LabelledPair], verdicts: Sequence[Verdict | None], calls: Calls, *, as_json: bool
) -> None:
    """Pairs are numbered from 1. Those with no verdict count neither way."""
    numbered = list(enumerate(zip(pairs, verdicts, strict=True), start=1))
    outcomes = [(pair.right, verdict.match) for _, (pair, verdict) in numbered if verdict]
    disagreements = [
        {"pair": number, **pair.model_dump(), **verdict.model_dump()}
        for number, (pair, verdict) in numbered
        if verdict and verdict.match != pair.right
    ]
    agreed, kappa = len(outcomes) - len(disagreements), cohens_kappa(outcomes)
    right, wrong = (sum(label == each for label, _ in outcomes) for each in (True, False))
    rejected, accepted = outcomes.count((True, False)), outcomes.count((False, True))
    if as_json:
        print_json(
            {
                "judge": calls.judge_ref,
                "submissions": len(pairs),
                "agreed": agreed,
                "agreement": agreed / len(outcomes),
                "kappa": kappa,
                "right": right,
                "right_rejected": rejected,
                "wrong": wrong,
                "wrong_accepted": accepted,
                "disagreements": disagreements,
                "unjudged": [number for number, (_, verdict) in numbered if not verdict],
                "cost_usd": calls.spend.cost,
            }
        )
        return
    for each in disagreements:
        say(
            f"Pair {each['pair']}: {'right, but rejected' if each['right'] else 'wrong, but accepted'}",
            "bold",
        )
        say("".join(f"  {name}: {to_json(each[name])}\n" for name in ("expected", "action", "explanation")))
    share = f"{agreed} of {len(outcomes)} pairs ({agreed / len(outcomes):.1%})"
    say(f"{calls.judge_ref} agrees with the labels on {share}. {kappa_in_words(kappa)}", "bold")
    say(f"It rejected {rejected} of {right} right actions, and accepted {accepted} of {wrong} wrong ones.")


def kappa_in_words(kappa: float | None) -> str:
    return (
        "Kappa is undefined: every verdict is the same."
        if kappa is None
        else f"Cohen's kappa is {kappa:.2f}."
    )
