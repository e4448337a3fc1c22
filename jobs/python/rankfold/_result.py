"""A query's rows, and the forms in which they are handed on."""

import ctypes
import html
import itertools
import sys
import weakref
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Iterator, Optional

import numpy as np
from numpy.typing import NDArray

from . import _columns, _native, _tables

if TYPE_CHECKING:
    import pandas

SHOWN_ROWS, SHOWN_CHARACTERS = 20, 80


def _cell(value: object) -> str:
    text = "NULL" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
    shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text[:SHOWN_CHARACTERS])
    return shown + "…" * (len(text) > SHOWN_CHARACTERS)


def _pandas_array(values: NDArray[Any], nulls: Optional[NDArray[np.bool_]]) -> Any:
    import pandas

    kind = values.dtype.kind
    if nulls is not None and kind in "ib":
        return (pandas.arrays.IntegerArray if kind == "i" else pandas.arrays.BooleanArray)(values, nulls)
    if values.dtype == "m8[M]":  # pandas has no months
        return pandas.arrays.IntegerArray(values.view("i8"), np.isnat(values))
    try:
        return pandas.Series(values, copy=False)
    except ValueError:  # pandas 1 has times only from 1677 to 2262
        return pandas.Series(values.astype(object), dtype=object)


class Result:
    """The rows of a query, held in Arrow's layout. Iterating gives them as tuples."""

    __module__ = "rankfold"

    def __init__(self, stream: "ctypes.Array[ctypes.c_void_p]") -> None:
        self._held = _native.library.python_hold_rows(stream)
        if not self._held:
            raise MemoryError("no room for the result")
        weakref.finalize(self, _native.library.python_release_rows, self._held).atexit = False
        self._fields = _columns.children(self._held.contents.schema)
        self._batches = self._held.contents.batches[: self._held.contents.batch_count]

    @property
    def columns(self) -> list[str]:
        return [field.name.decode(errors="backslashreplace") for field in self._fields]

    def __len__(self) -> int:
        return sum(batch.length for batch in self._batches)

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        return self._rows(len(self))

    def _rows(self, count: int) -> Iterator[tuple[Any, ...]]:
        for batch in self._batches:
            if count > 0:
                yield from _columns.to_rows(self._held.contents.schema, _columns.head(batch, count))
            count -= batch.length

    def _array(self, index: int) -> tuple[NDArray[Any], Optional[NDArray[np.bool_]]]:
        return _columns.to_numpy(self._fields[index], [batch.children[index].contents for batch in self._batches])

    def to_numpy(self) -> dict[str, NDArray[Any]]:
        """An array for each column, masked if it has NULLs. A repeated name gets _1, _2 and so on."""
        arrays: dict[str, NDArray[Any]] = {}
        names = set(self.columns)
        for index, name in enumerate(self.columns):
            values, nulls = self._array(index)
            if name in arrays:
                name = next(other for n in itertools.count(1) if (other := f"{name}_{n}") not in names)
                names.add(name)
            if nulls is not None:
                values = np.ma.MaskedArray(values, nulls)  # type: ignore[no-untyped-call]
            arrays[name] = values
        return arrays

    def to_pandas(self) -> "pandas.DataFrame":
        """BIGINT and BOOLEAN columns with NULLs get pandas' nullable types."""
        import pandas

        columns = {}
        text_type = pandas.Series([""]).dtype
        if _tables.is_held_by_arrow(text_type):  # then no Python string need be made
            pyarrow = sys.modules["pyarrow"]
            for index, column in enumerate(pyarrow.table(self).columns):
                if column.type == pyarrow.large_string():
                    with suppress(pyarrow.ArrowInvalid):  # bytes that are not UTF-8 get escapes below
                        column.validate(full=True)
                        columns[index] = pandas.array(column, text_type)
        indices = range(len(self._fields))
        columns = {i: columns[i] if i in columns else _pandas_array(*self._array(i)) for i in indices}
        frame = pandas.DataFrame(columns, copy=False)
        frame.columns = pandas.Index(self.columns)
        return frame

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """For pyarrow.table(result), polars.DataFrame(result) and the like. Nothing is copied."""
        return _native.export_rows(self._held)

    def _shown(self) -> tuple[list[list[str]], str]:
        rows = [[*map(_cell, row)] for row in [self.columns, *self._rows(SHOWN_ROWS)]]
        count = len(self)
        return rows, f"{SHOWN_ROWS} of " * (count > SHOWN_ROWS) + f"{count:,} row" + "s" * (count != 1)

    def __repr__(self) -> str:
        rows, count = self._shown()
        widths = [max(map(len, column)) for column in zip(*rows)]
        specs = [f"{'<' if field.format == b'U' else '>'}{width}" for field, width in zip(self._fields, widths)]
        return "\n".join([*("  ".join(map(format, row, specs)).rstrip() for row in rows), f"({count})"])

    def _repr_html_(self) -> str:
        def line(tag: str, cells: list[str]) -> str:
            return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        (header, *rows), count = self._shown()
        body = "".join(line("td", row) for row in rows)
        # The classes keep a notebook from reading the text between two dollar signs as TeX.
        start = '<table class="dataframe tex2jax_ignore mathjax_ignore">'
        return f"{start}<thead>{line('th', header)}</thead><tbody>{body}</tbody></table><p>{count}</p>"
