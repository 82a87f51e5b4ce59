"""Google's analogy questions: ": pattern", then lines of two pairs."""

from collections.abc import Iterator

from derivbench.config.errors import InputError
from derivbench.datasets.readers.contract import KEY, PairFile, Table, reader
from derivbench.io.rows import Row

_COMMENT = ("//", "#")


def _starts_with_a_section(file: PairFile) -> bool:
    if not file.is_text:
        return False
    lines = (line.lstrip() for line in file.lines)
    first = next((line for line in lines if line and not line.startswith(_COMMENT)), "")
    return first.startswith(": ")


@reader("analogy", recognises=_starts_with_a_section, settings=("encoding",))
def read(file: PairFile) -> Table:
    """Each pair counts once."""

    def rows() -> Iterator[Row]:
        pattern = None
        seen = set()
        for number, line in enumerate(file.lines, 1):
            words = line.split()
            if line.lstrip().startswith(":"):
                pattern = line.strip()[1:]
            elif words and not words[0].startswith(_COMMENT):
                if len(words) != 4 or pattern is None:
                    raise InputError(
                        f"{file.path}, line {number}: expected ': pattern' or four words"
                    )
                for pair in ((pattern, *words[:2]), (pattern, *words[2:])):
                    if pair not in seen:
                        seen.add(pair)
                        yield number, list(pair)

    return Table(KEY, rows())
