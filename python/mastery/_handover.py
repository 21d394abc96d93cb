"""Writing a frame as the CSV file that the programs read. They read it faster than Parquet, whose lists lose more."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ._libraries import library_of

TEXT = pa.large_string()
#: A cell from which the programs take the first apostrophe.
MARKED = r"^'('* *[-=+@\t\r\n])"
PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


def write_frame(frame: Any, path: Path, discrete: Sequence[object] = ()) -> None:
    """Write a frame. A list is a Python literal, as for skills, but in the discrete columns, where bars part it."""
    barred = {key_of(name) for names in discrete for name in str(names).split(",")}
    columns = library_of(frame).columns(frame)
    cells = [_kept_whole(cells_of(column, key_of(name) in barred)) for name, column in columns]
    table = pa.table(cells, names=[name for name, _ in columns])
    pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(batch_size=1 << 16))


def _kept_whole(cells: pa.Array) -> pa.Array:
    """Give another apostrophe to the cells that would lose their own."""
    if cells.type == TEXT and pc.any(pc.starts_with(cells, "'")).as_py():
        return pc.replace_substring_regex(cells, MARKED, r"''\1")
    return cells


def key_of(name: str) -> str:
    """The programs match a column's name whatever its case and punctuation."""
    return "".join(filter(str.isalnum, name.lower()))


def cells_of(column: Any, barred: bool = False) -> pa.Array:
    """Return a series as an array of a type that has one plain spelling."""
    try:
        array = library_of(column).to_arrow(column)
    except (pa.ArrowException, OverflowError, TypeError):  # Python's objects, or several types in one column
        array = _spell_each(column.to_list(), barred)
    return _plain(array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array, barred)


def _plain(array: pa.Array, barred: bool) -> pa.Array:
    kind = array.type
    if pa.types.is_dictionary(kind):
        return _plain(array.dictionary, barred).take(array.indices)
    if pa.types.is_floating(kind):
        array = array.cast(pa.float32()) if pa.types.is_float16(kind) else array
        array = pc.if_else(pc.is_nan(array), None, array)
        # pandas makes floats of whole numbers beside a blank, and Arrow would write large ones with an exponent.
        with contextlib.suppress(pa.ArrowInvalid):
            return array.cast(pa.int64())
        return array
    if pa.types.is_timestamp(kind) and kind.tz:
        # Arrow takes several times as long to write a zone itself.
        return _joined(array.cast(pa.timestamp(kind.unit)).cast(TEXT), "Z")
    if pa.types.is_duration(kind):
        return _plain(pc.divide(array.cast(pa.int64()).cast(pa.float64(), safe=False), PER_SECOND[kind.unit]), barred)
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        return _spell_lists(array, barred)
    if pa.types.is_primitive(kind) or pa.types.is_decimal(kind):
        return array
    if kind in (pa.null(), pa.string(), TEXT, pa.string_view()):
        return array.cast(TEXT)
    return _spell_each(array.to_pylist(), barred)


def _spell_lists(lists: pa.Array, barred: bool) -> pa.Array:
    members = _plain(lists.flatten(), barred)
    if members.type == TEXT and not barred:
        members = _joined("'", pc.replace_substring(pc.replace_substring(members, "\\", "\\\\"), "'", "\\'"), "'")
    ends = np.cumsum(pc.list_value_length(lists).fill_null(0).to_numpy())
    spelled = pa.LargeListArray.from_arrays(np.append(0, ends), members.cast(TEXT).fill_null(""))
    cells = pc.binary_join(spelled, pa.scalar("|" if barred else ", ", TEXT))
    return pc.if_else(lists.is_null(), None, cells if barred else _joined("[", cells, "]"))


def _joined(*parts: str | pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(*(pa.scalar(p, TEXT) if isinstance(p, str) else p for p in (*parts, "")))


def _spell_each(values: Sequence[object], barred: bool) -> pa.Array:
    def spell(value: Any) -> str | None:
        if isinstance(value, list | tuple | set | frozenset | np.ndarray):
            members = [text for text in map(spell, value) if text is not None]
            return "|".join(members) if barred else repr(members)
        if isinstance(value, bytes):
            return value.decode() if value.isascii() and value.decode().isprintable() else value.hex()
        if isinstance(value, float) and value.is_integer():
            return str(int(value))
        return None if pd.isna(value) else str(value)

    # Ids recur, and spelling a UUID is slow. The values are alive in the list, so no two share an address.
    spelled = {address: spell(value) for address, value in {id(value): value for value in values}.items()}
    return pa.array([spelled[id(value)] for value in values], TEXT)
