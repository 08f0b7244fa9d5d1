"""`glossogen gym init`."""

from pathlib import Path
from typing import Annotated

from typer import Argument


def init(folder: Annotated[Path, Argument(help="Made if it is missing.")] = Path()) -> None:
    """Write the shipped scenarios, their schema and a check to start from into a folder."""
    import shlex

    from glossogen.cli.shared.output import command, say
    from glossogen.gym.starter import CHECK_FOLDER, write_starter
    from glossogen.support.text import counted

    written, kept = write_starter(folder)
    say(f"Wrote {counted(len(written), 'file')} to {folder / 'scenarios'} and {folder / CHECK_FOLDER}.")
    if kept:
        say(f"Kept {counted(len(kept), 'file')} that you had there already.")
    say("Next, with your bus in SYNAPOLIS_API_URL and its token in SYNAPOLIS_API_TOKEN:")
    if folder != Path():
        say(f"  cd {shlex.quote(str(folder))}")
    scenario = "scenarios/cc-028-protocol-test.json"
    say(f"  {command('gym', 'run', '--scenario', scenario, '--target', 'scout', '--wait', '30')}")
