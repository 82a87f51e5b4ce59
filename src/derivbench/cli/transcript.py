"""Reading Snakemake's output: which jobs there are, which run, and why one failed."""

import re
from collections import Counter
from pathlib import Path

TAIL = 30  # lines of Snakemake's, where we know no better cause


class Transcript:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.planned: Counter[str] = Counter()
        self.finished: Counter[str] = Counter()
        self.running: dict[int, tuple[str, Path | None]] = {}
        """The rule and the log of each job, by its number."""
        self.started: list[str] = []
        self.results: Path | None = None
        self.had_nothing_to_do = False
        self._failed_logs: list[Path] = []
        self._rule = ""
        self._log: Path | None = None

    def read(self, line: str) -> bool:
        """Take in one line, and say whether a job has started with it."""
        self.lines.append(line)
        if found := re.fullmatch(r"(\w+) +(\d+)", line):
            if found[1] != "total":
                self.planned[found[1]] = self.finished[found[1]] + int(found[2])
        elif found := re.fullmatch(r"\s*(?:local)?(?:rule|checkpoint) (\w+):", line):
            self._rule, self._log = found[1], None
        elif found := re.fullmatch(r"\s+log: (.*) \(check log file\(s\) for error details\)", line):
            self._failed_logs += map(Path, found[1].split(", "))
        elif found := re.fullmatch(r"\s+log: (.*)", line):
            self._log = Path(found[1])
        elif (found := re.fullmatch(r"\s+jobid: (\d+)", line)) and self._rule:
            self.running[int(found[1])] = self._rule, self._log
            self.started.append(self._rule)
            self._rule = ""
            return True
        elif found := re.match(r"Finished jobid: (\d+) \(Rule: (\w+)\)", line):
            self.running.pop(int(found[1]), None)
            self.finished[found[2]] += 1
        elif found := re.fullmatch(r"The results go to (.*)", line):
            self.results = Path(found[1])
        elif line.startswith("Nothing to be done"):
            self.had_nothing_to_do = True
        return False

    def failure(self) -> str:
        """Each cause once."""
        logs = list(dict.fromkeys(self._failed_logs))
        causes = [cause for log in logs if (cause := _cause_in(log))]
        if causes:
            return "\n".join([*dict.fromkeys(causes), f"The job's log is {logs[0]}"])
        ours = [line for line in self.lines if line.startswith("Error: ")]
        if ours and not logs:
            return "\n".join(dict.fromkeys(ours))
        return "\n".join([*self.lines[-TAIL:], "`--verbose` shows all of Snakemake's output."])


def _cause_in(log: Path) -> str:
    found = re.search(r"^Error: .*", last_part(log), re.MULTILINE | re.DOTALL)
    return found[0].rstrip() if found else ""


def last_part(log: Path) -> str:
    try:
        with open(log, "rb") as file:
            file.seek(max(log.stat().st_size - 20_000, 0))
            return file.read().decode(errors="replace")
    except OSError:
        return ""
