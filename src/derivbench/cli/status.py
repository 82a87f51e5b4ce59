"""A run's progress by stage: one line that updates on a terminal, and a few lines in a pipe."""

import re
import shutil
import sys
import time
from collections import Counter
from typing import Self

from derivbench.cli.transcript import Transcript, last_part

STAGES = {
    "fetch_files": ("Downloading", 4),
    "fetch_model": ("Downloading", 4),
    "export_repository": ("Downloading", 10),
    "extract_text": ("Reading the corpus", 20),
    "lemmatize_shard": ("Lemmatizing", 40),
    "train_space": ("Training vectors", 200),
    "embed_words": ("Embedding words", 100),
    "store_space": ("Reading vectors", 3),
    "narrow_space": ("Reading vectors", 3),
    "choose_candidates": ("Reading vectors", 1),
    "filter_dataset": ("Matching pairs", 2),
    "search_shard": ("Finding neighbors", 40),
    "find_neighbors": ("Finding neighbors", 40),
    "rank_answers": ("Training and ranking", 8),
    "rank_letters": ("Training and ranking", 3),
    "spell_folds": ("Spelling", 40),
    "tabulate_results": ("Making tables", 10),
    "write_report": ("Writing the report", 10),
}
"""What each rule is called, and the rough seconds of a job, which only weigh the estimate."""

OTHER_SECONDS = 0.5
STEADYING_SECONDS = 120  # keep the first few jobs from deciding the pace
FIRST_REMINDER_SECONDS = 60


class Status:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._start = time.monotonic()
        self._on_terminal = sys.stdout.isatty()
        self._announced: set[str] = set()
        self._reminder: float = FIRST_REMINDER_SECONDS
        self._finished_jobs, self._last_finish = 0, 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._clear()

    def say(self, line: str) -> None:
        self._clear()
        print(line, flush=True)

    def refresh(self) -> None:
        rules = [rule for rule, _ in self._transcript.running.values()]
        doing = list(dict.fromkeys(STAGES[rule][0] for rule in rules if rule in STAGES))
        if not doing:
            return
        elapsed = time.monotonic() - self._start
        line = f"[{_clock(elapsed)}] {', '.join(doing)} ({self._outlook(elapsed)})"
        if self._on_terminal:
            self._clear()
            print(line[: shutil.get_terminal_size().columns - 1], end="", flush=True)
        elif not self._announced.issuperset(doing):
            self._announced.update(doing)
            self._reminder = max(self._reminder, elapsed + FIRST_REMINDER_SECONDS)
            self.say(line)
        elif elapsed >= self._reminder:
            self._reminder *= 2  # so that a run of days stays short too
            self.say(line)

    def _outlook(self, elapsed: float) -> str:
        """The finished jobs set the pace for the waiting ones. Running ones may know better."""
        finished = self._transcript.finished
        running = Counter(rule for rule, _ in self._transcript.running.values())
        waiting = self._transcript.planned - finished - running
        if finished.total() != self._finished_jobs:
            self._finished_jobs, self._last_finish = finished.total(), elapsed
        pace = (self._last_finish + STEADYING_SECONDS) / (_seconds(finished) + STEADYING_SECONDS)
        expected = _seconds(running) * pace - (elapsed - self._last_finish)
        left = (self._longest_running() or max(expected, 0)) + _seconds(waiting) * pace
        total = finished.total() + running.total() + waiting.total()
        return f"{finished.total()} of {total} jobs done, about {_clock(left)} left"

    def _longest_running(self) -> float:
        """A long job writes its own estimate into its log."""
        logs = [log for _, log in self._transcript.running.values() if log]
        estimates = [re.findall(r"about (\d+) s left", last_part(log)) for log in logs]
        return max((float(found[-1]) for found in estimates if found), default=0)

    def _clear(self) -> None:
        if self._on_terminal:
            print("\r\x1b[K", end="", flush=True)


def _seconds(jobs: Counter[str]) -> float:
    usual = {rule: seconds for rule, (_, seconds) in STAGES.items()}
    return sum(usual.get(rule, OTHER_SECONDS) * count for rule, count in jobs.items())


def _clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"
