"""Writing a run's report and its record."""

from collections.abc import Mapping
from pathlib import Path

from ..images.files import Drafts, Picture, check_place, write_whole
from ..images.writing import write_draft
from .junit import junit
from .page import page
from .records import new_records
from .run import Run
from .strict_json import strict_json
from .summary import summary

PAGE = "index.html"
FILES = ("results.json", "junit.xml", "summary.md", PAGE)

Folder = str | Path


def check_folder(folder: Folder) -> None:
    """Refuse now what could not be written after a long run."""
    for name in FILES:
        check_place(Path(folder, name))


def write_report(
    run: Run,
    folder: Folder,
    history: Folder | None = None,
    pictures: Mapping[str, Picture] | None = None,
) -> Path:
    """Write the report's four files and these pictures, all or none, and return the page's path.

    The page shows the latest runs of `history`, which may or may not hold this one yet.
    """
    with Drafts() as drafts:
        for name, picture in (pictures or {}).items():
            with drafts.of(Path(folder, name)) as draft:
                write_draft(draft, picture, {})
        drafts.write(report_files(run, folder, history))
    return Path(folder, PAGE)


def write_run(run: Run, out: Folder | None, history: Folder | None) -> None:
    """Its report and its record, both or neither."""
    files = {} if history is None else new_records(run, history)
    if out is not None:
        files.update(report_files(run, out, history))
    write_whole(files)


def report_files(run: Run, folder: Folder, history: Folder | None) -> dict[Path, bytes]:
    """A file name that is not Unicode gets question marks in them."""
    shown = page(run, None if history is None else Path(history))
    texts = strict_json(run.as_dict()) + "\n", junit(run), summary(run), shown
    return {
        Path(folder, name): text.encode(errors="replace")
        for name, text in zip(FILES, texts, strict=True)
    }
