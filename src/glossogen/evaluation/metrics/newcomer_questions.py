"""How often a newcomer asks about the team's language."""

from collections.abc import AsyncIterator

from glossogen.evaluation.context import MetricContext
from glossogen.evaluation.metric import Measurement
from glossogen.evaluation.scanning import Scan, label_rounds, measurements_of, rounds_to_scan, write_labels

NEWCOMER_QUESTIONS = Scan(
    name="newcomer_questions",
    question="Does the newcomer ask what a code, abbreviation or symbol means, or how to write something in "
    "it? Asking for facts of the case, or for a message to be sent again, does not count.",
    only_newcomers=True,
)


async def newcomer_questions(context: MetricContext) -> AsyncIterator[Measurement]:
    """The share of a newcomer's messages that ask what the code means."""
    scan, run = NEWCOMER_QUESTIONS, context.run
    if labels := await label_rounds(
        context.calls, scan, rounds_to_scan(run, scan), run.started.scenario_description
    ):
        write_labels(context.folder, scan, labels)
    for measurement in measurements_of(scan, labels):
        yield measurement
