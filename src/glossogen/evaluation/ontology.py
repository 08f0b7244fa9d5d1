"""One list of categories, consolidated from the labels that open coding gave many runs."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from glossogen.evaluation.calls import Calls
from glossogen.evaluation.context import prompt_text
from glossogen.evaluation.metric import grouped
from glossogen.support.user_files import read_as

ONTOLOGY_FOLDER = "_ontology"
OPEN_CODING = "communication_open_coding"
_SUFFIXES = (".json", ".yaml", ".yml", ".toml")
_QUOTES_FOR_A_LABEL = 3

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Quote(BaseModel):
    round_number: int
    quote: str


class Label(BaseModel):
    text: _Text = Field(description="A few words that name the feature.")
    evidence: list[Quote]


class OpenCoding(BaseModel):
    labels: list[Label]
    explanation: str = Field(description="A sentence or two on how the agents communicated.")


class Category(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: _Text
    name: str = ""
    description: _Text
    synonyms: list[str] = []


class Ontology(BaseModel):
    categories: list[Category] = Field(min_length=1)

    @model_validator(mode="after")
    def _ids_differ(self) -> Self:
        if repeated := [each for each, n in Counter(each.id for each in self.categories).items() if n > 1]:
            raise ValueError(f"more than one category has the id {repeated[0]!r}")
        return self


def newest_ontology(scenario_folder: Path) -> Path | None:
    files = (scenario_folder / ONTOLOGY_FOLDER).glob("[!.]*")
    ontologies = (path for path in files if path.suffix.lower() in _SUFFIXES)
    return max(ontologies, key=lambda path: (path.stat().st_mtime_ns, path.name), default=None)


async def consolidate(codings: Sequence[Path], calls: Calls) -> Ontology | None:
    """Have the judge merge the labels in these files into categories. Returns None if there are no labels."""
    labels = grouped(
        (label.text.casefold(), (path, label))
        for path in codings
        for label in read_as(OpenCoding, path).labels
    )
    pooled = [
        {
            "label": uses[0][1].text,
            "runs": len({path for path, _ in uses}),
            "quotations": [each.quote for _, label in uses for each in label.evidence][:_QUOTES_FOR_A_LABEL],
        }
        for _, uses in sorted(labels.items())
    ]
    return await calls.judge(prompt_text("ontology"), {"labels": pooled}, Ontology) if pooled else None
