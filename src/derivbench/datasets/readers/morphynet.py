"""MorphyNet's derivational files: six columns and no header."""

from collections.abc import Iterator

from derivbench.config.errors import InputError
from derivbench.datasets.readers.contract import KEY, PairFile, Table, reader
from derivbench.io import progress
from derivbench.io.rows import Row, clean


def _is_entry(line: str) -> bool:
    fields = line.split("\t")
    return len(fields) == 6 and clean(fields[5]) in ("prefix", "suffix")


def _starts_with_an_entry(file: PairFile) -> bool:
    """Whoever gives `columns` reads the file as a table."""
    return file.is_text and not file.settings.only("columns") and _is_entry(file.lines[0])


@reader("morphynet", recognises=_starts_with_an_entry, settings=("encoding",))
def read(file: PairFile) -> Table:
    """A pattern is an affix with the derived word's part of speech, such as "-het N"."""

    def rows() -> Iterator[Row]:
        blank = []
        for number, line in enumerate(file.lines, 1):
            if not clean(line):
                continue
            if not _is_entry(line):
                raise InputError(
                    f"{file.path}, line {number}: MorphyNet's derivational files have six columns, "
                    "the last of which says prefix or suffix"
                )
            base, derived, base_pos, derived_pos, affix, side = map(clean, line.split("\t"))
            if not (base and derived and affix):  # as in the published Polish and Mongolian files
                blank.append(number)
                continue
            affix = f"{affix}-" if side == "prefix" else f"-{affix}"
            yield number, [f"{affix} {derived_pos}", base, derived, base_pos, derived_pos]
        if blank:
            progress.say(
                f"{file.path}, line {blank[0]}: skipped a row with a blank word or affix "
                f"({len(blank):,} in the file)"
            )

    return Table([*KEY, "base_pos", "derived_pos"], rows())
