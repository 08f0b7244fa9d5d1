"""The two files of probing: a scenario's bank of questions, and a run's answers to them."""

from collections import Counter
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from glossogen.support.errors import InputError
from glossogen.support.storage import read_rows
from glossogen.support.user_files import read_as

ANSWERS_FILE = "protocol_probe_responses.jsonl"
BANK_FILE = "probe_questions.json"


class Question(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str
    agent_role_filter: str
    inputs: dict[str, Any] = {}


def read_bank(path: Path) -> list[Question]:
    """Read the questions, and refuse a repeated id: answers with one id are compared with each other."""
    questions = read_as(list[Question], path)
    asked = Counter((each.agent_role_filter, each.id) for each in questions)
    if repeated := [pair for pair, count in asked.items() if count > 1]:
        raise InputError(
            *(
                f"{path}: two questions for {role} have the id {name!r}. Give each its own."
                for role, name in repeated
            )
        )
    return questions


class ProbeAnswer(BaseModel):
    """One line of the answers file. `cutoff_round` is null if the seat was shown the whole run."""

    agent_id: str
    model: str = ""
    provider: str = ""
    question_id: str
    agent_role_filter: str = ""
    cutoff_round: int | None = None
    replica_index: int = 0
    prompt_text: str = ""
    response_text: str


def read_answers(folder: Path) -> list[ProbeAnswer]:
    return [ProbeAnswer.model_validate(row) for row in read_rows(folder / ANSWERS_FILE)]
