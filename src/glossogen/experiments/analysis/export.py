"""Writing tables of runs as CSV or Parquet."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from glossogen.experiments.analysis.fields import Value
from glossogen.experiments.analysis.indexed_run import IndexedRun
from glossogen.experiments.analysis.superseded import kept_files_folder
from glossogen.experiments.analysis.tables import TableRow, build_tables, column_type, to_frame
from glossogen.support.errors import InputError, unknown_name
from glossogen.support.storage import write_atomically
from glossogen.support.text import without_formulas

FORMATS = ("csv", "parquet")

_DIAGNOSTICS = ("_debug.jsonl", ".log")


@dataclass(frozen=True)
class Export:
    frames: Sequence[str] = ("run_level", "round_level", "agent_level", "message_level")
    format: str = "csv"
    repeat_run_columns: bool = True
    metric_summaries: bool = False
    raw: bool = False
    include_logs: bool = False


def export_runs(runs: Sequence[IndexedRun], out: Path, wanted: Export) -> list[Path]:
    """Returns the files written: one for each table, `columns.csv`, and with `raw`, `runs.zip`."""
    if wanted.format not in FORMATS:
        raise InputError(f"--format: {unknown_name('format', wanted.format, FORMATS)}")
    if wanted.include_logs and not wanted.raw:
        raise InputError("--include-logs adds to what --raw writes. Give both.")
    tables = build_tables(
        runs,
        wanted.frames,
        repeat_run_columns=wanted.repeat_run_columns,
        metric_summaries=wanted.metric_summaries,
    )
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"--out: cannot make the folder {out}: {error.strerror}.") from error
    files = {out / f"{name}.{wanted.format}": rows for name, rows in tables.items()}
    files[out / "columns.csv"] = [
        {"frame": name, "column": column, "type": column_type([row[column] for row in rows])}
        for name, rows in tables.items()
        for column in next(iter(rows), ())
    ]
    for path, rows in files.items():
        if path.suffix == ".csv":
            write_atomically(path, to_csv(rows))
        else:
            _write_parquet(path, rows)
    return [*files, _write_folders(out / "runs.zip", runs, wanted.include_logs)] if wanted.raw else [*files]


def to_csv(rows: Sequence[TableRow]) -> str:
    """Without the byte order mark, Excel does not read UTF-8."""
    text = io.StringIO(newline="")
    header = rows[0] if rows else ["run_id"]
    csv.writer(text).writerows(map(_cell, line) for line in (header, *(row.values() for row in rows)))
    return "\ufeff" + text.getvalue()


def _cell(value: Value) -> Value:
    return without_formulas(value) if isinstance(value, str) else value


def _write_parquet(path: Path, rows: Sequence[TableRow]) -> None:
    import duckdb

    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        connection.from_df(to_frame(rows)).write_parquet(str(path.resolve()))


def _write_folders(path: Path, runs: Sequence[IndexedRun], include_logs: bool) -> Path:
    with ZipFile(path, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
        for run in runs:
            for file in sorted(run.folder.glob("[!.]*")):
                if file.is_file() and (include_logs or not file.name.endswith(_DIAGNOSTICS)):
                    archive.write(file, f"{run.run_id}/{file.name}")
        sweeps = {(run.folder.parent.parent, run.sweep.name) for run in runs if run.sweep}
        for runs_dir, name in sorted(sweeps):
            for file in sorted(kept_files_folder(runs_dir, name).rglob("*")):
                if file.is_file():
                    archive.write(file, file.relative_to(runs_dir))
    return path
