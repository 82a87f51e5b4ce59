"""Numbering the tokens of a corpus. Arrow's splitting and hashing take four times as long."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from derivbench.compute import cpus
from derivbench.compute.compiled import allocation_free, inlined, kernel

BREAK = -1  # stands for the end of a line
_SPACE = np.array([chr(byte).isspace() and byte < 128 for byte in range(256)], np.uint8)
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class _Tokens(NamedTuple):
    eights: np.ndarray  # the eight bytes from each place of the text
    edges: np.ndarray  # [token, (start, end)]
    breaks: np.ndarray  # whether a line ends after the token


class _Table(NamedTuple):
    """A hash table of the distinct tokens of one text, numbered as they first occur."""

    eights: np.ndarray
    slots: np.ndarray  # a number plus one, or 0
    entries: np.ndarray  # [number, (first eight bytes, length, start, count)]


def frequent_words(blocks: Iterable[str], min_count: int, threads: int) -> dict[str, int]:
    """The words with their counts, by falling frequency, then by spelling."""

    def tally(block: str) -> pa.Table:
        data = block.encode()
        _, length, start, count = _table_of(_split(data)).entries.T.astype(np.int64)
        # Between these offsets lie the words, and in turn whatever separates them.
        offsets = np.r_[0, np.column_stack([start, start + length]).ravel()].astype(np.int32)
        parts = pa.StringArray.from_buffers(len(offsets) - 1, *map(pa.py_buffer, (offsets, data)))
        return pa.table({"word": parts.take(2 * np.arange(len(count)) + 1), "n": count})

    def merge(tables: list[pa.Table]) -> pa.Table:
        grouped = pa.concat_tables(tables).group_by("word", use_threads=False)
        return grouped.aggregate([("n", "sum")]).rename_columns({"n_sum": "n"})

    tables = [tally("")]
    for table in cpus.in_order(tally, blocks, threads):
        tables.append(table)
        if sum(map(len, tables)) > 4 * len(tables[0]) + (1 << 18):
            tables = [merge(tables)]
    frequent = merge(tables).filter(pc.field("n") >= min_count)
    frequent = frequent.sort_by([("n", "descending"), ("word", "ascending")])
    return dict(zip(frequent["word"].to_pylist(), frequent["n"].to_pylist(), strict=True))


class Lexicon:
    def __init__(self, words: Iterable[str]) -> None:
        self._table = _table_of(_split(" ".join(words).encode()))

    def numbers(self, block: str) -> np.ndarray:
        """The known tokens' places among the words, with a BREAK after each line."""
        tokens = _split(block.encode())
        numbers = np.empty(2 * len(tokens.edges), np.int32)
        return numbers[: _look_up(self._table, tokens, numbers)]


def _split(data: bytes) -> _Tokens:
    padded = data + b"\n" * 8
    eights = np.ndarray(len(data) + 1, np.uint64, padded, strides=(1,))
    return _Tokens(eights, *_edges(np.frombuffer(padded, np.uint8), _SPACE))


def _table_of(tokens: _Tokens) -> _Table:
    count = len(tokens.edges)
    slots = np.zeros(1 << (count + count // 2).bit_length(), np.uint32)
    table = _Table(tokens.eights, slots, np.empty((count, 4), np.uint64))
    return table._replace(entries=table.entries[: _fill(table, tokens)])


@kernel
def _edges(data: np.ndarray, space: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Without a branch, since the lengths of words are a coin toss."""
    edges, lines = np.empty(len(data), np.uint32), np.empty(len(data), np.uint32)
    count, line, before = np.uint64(0), np.uint32(0), np.uint8(1)
    for at, byte in enumerate(data):
        edges[count], lines[count] = at, line
        count += np.uint64(space[byte] ^ before)
        before, line = space[byte], np.uint32(line + (byte == 10))
    lines[count] = line
    return edges[:count].reshape(-1, 2), lines[2 : count + 1 : 2] > lines[:count:2]


@inlined
def _eight(eights: np.ndarray, start: np.uint64, left: np.uint64) -> np.uint64:
    """Up to eight of the `left` bytes from `start`."""
    return eights[start] << np.uint64(64) - np.uint64(8) * min(left, np.uint64(8))


@inlined
def _slot(table: _Table, eights: np.ndarray, start: np.uint64, length: np.uint64) -> np.uint64:
    """Where the token is, or else where it would go."""
    head, later = _eight(eights, start, length), range(np.uint64(8), length, np.uint64(8))
    mixed, mask = head, np.uint64(len(table.slots) - 1)
    for at in later:
        mixed = (mixed ^ mixed >> np.uint64(32)) * _MIXER ^ _eight(eights, start + at, length - at)
    slot = (mixed ^ mixed >> np.uint64(32)) * _MIXER >> np.uint64(32) & mask
    while table.slots[slot]:
        number = np.uint32(table.slots[slot] - 1)
        if table.entries[number, 0] == head and table.entries[number, 1] == length:
            differs, other = np.uint64(0), table.entries[number, 2]
            for at in later:
                letters = _eight(eights, start + at, length - at)
                differs |= letters ^ _eight(table.eights, other + at, length - at)
            if not differs:
                break
        slot = slot + np.uint64(1) & mask
    return slot


@allocation_free
def _fill(table: _Table, tokens: _Tokens) -> int:
    count = 0
    for token in range(len(tokens.edges)):
        start = np.uint64(tokens.edges[token, 0])
        length = tokens.edges[token, 1] - start
        slot = _slot(table, tokens.eights, start, length)
        if not table.slots[slot]:
            for at, value in enumerate((_eight(tokens.eights, start, length), length, start)):
                table.entries[count, at] = value
            table.entries[count, 3] = 0
            table.slots[slot] = count = count + 1
        table.entries[np.uint32(table.slots[slot] - 1), 3] += np.uint64(1)
    return count


@allocation_free
def _look_up(table: _Table, tokens: _Tokens, numbers: np.ndarray) -> int:
    count = np.uint64(0)
    for token in range(len(tokens.edges)):
        start = np.uint64(tokens.edges[token, 0])
        found = table.slots[_slot(table, tokens.eights, start, tokens.edges[token, 1] - start)]
        numbers[count] = found - 1
        count += np.uint64(found > 0)
        numbers[count] = BREAK
        count += np.uint64(tokens.breaks[token])
    return int(np.int64(count))
