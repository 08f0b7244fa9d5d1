"""The file beside a fork's log that says where it came from. GlossoGen logs nothing else of a fork."""

from pathlib import Path

from pydantic import AliasChoices, BaseModel, Field, model_validator

from glossogen.support.user_files import read_as

MANIFEST, CROSS_RUN_MANIFEST = "replace_manifest.json", "cross_run_replace_manifest.json"


class Manifest(BaseModel):
    """A fork with a donor calls its source A, and the donor B."""

    round_start: int
    rounds_after_swap: int | None = None
    source_run_id: str = Field(default="", validation_alias=AliasChoices("source_run_id", "source_a_run_id"))
    source_run_dir: Path | None = Field(
        default=None, validation_alias=AliasChoices("source_run_dir", "source_a_run_dir")
    )
    donor_run_id: str | None = Field(
        default=None, validation_alias=AliasChoices("donor_run_id", "source_b_run_id")
    )
    replaced_agent_id: str | None = None
    replacement_model: str | None = None
    replacement_provider: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _count_from_the_first_round_played(cls, fields: object) -> object:
        """GlossoGen now counts from the last round that is kept."""
        if not isinstance(fields, dict):
            return fields
        ours = {}
        if isinstance(kept := fields.get("after_round"), int):
            ours["round_start"] = kept + 1
        if isinstance(played := fields.get("rounds_after"), int):
            ours["rounds_after_swap"] = played - 1
        return ours | fields


def read_manifest(folder: Path) -> Manifest | None:
    paths = (folder / name for name in (MANIFEST, CROSS_RUN_MANIFEST))
    return next((read_as(Manifest, path) for path in paths if path.is_file()), None)
