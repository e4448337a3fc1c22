"""Turns the user's tables into arrays or an Arrow stream. Numbers are never copied."""

import ctypes
import datetime
import decimal
import sys
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Callable, Iterable, Mapping, Optional, Sequence

import numpy as np
from numpy.typing import NDArray

from . import _native

DURATION = "INTERVAL DAY TO SECOND"
Mask = Optional[NDArray[np.bool_]]
# A constant zero, with room to be read as an empty text.
_NO_VALUES = np.broadcast_to(np.zeros(2, np.int64)[:1], 2)


@dataclass
class Column:
    type: Optional[str]  # in SQL; None if no value shows it
    values: NDArray[Any]  # numbers, or for text an address and a length in each row
    nulls: Mask = None
    text: bytes = b""  # what the addresses point into

    def as_array(self, declared: str) -> _native.Array:
        values, is_text = self.values, self.values.ndim == 2
        if self.type is None:
            values, is_text = _NO_VALUES, declared in ("STRING", "BINARY")
        element = _native.TEXT_ELEMENT if is_text else _native.ELEMENTS[values.dtype.str[1:]]
        nulls = None if self.nulls is None else self.nulls.ctypes.data
        return _native.Array(values.ctypes.data, element, values.strides[0] == 0, values.strides[0], 0, nulls)


@dataclass
class Arrays:
    columns: dict[str, Column]
    row_count: int

    def as_arguments(self, types: Mapping[str, str]) -> tuple[ctypes.c_size_t, "ctypes.Array[_native.Array]"]:
        arrays = [self.columns[name].as_array(declared) for name, declared in types.items()]
        return ctypes.c_size_t(self.row_count), (_native.Array * len(arrays))(*arrays)


@dataclass
class ArrowStream:
    capsule: object

    def as_argument(self) -> ctypes.c_void_p:
        return ctypes.c_void_p(_native.capsule_pointer(self.capsule, b"arrow_array_stream"))


def declare(types: Mapping[str, str]) -> bytes:
    return _native.encode(", ".join(f"`{name.replace('`', '``')}` {type}" for name, type in types.items()))


def _either(nulls: Mask, more: NDArray[np.bool_]) -> Mask:
    return nulls if not more.any() else more if nulls is None else nulls | more


# ---- Columns ----


def _text_column(type: str, text: bytes, items: Iterable[bytes], count: int, nulls: Mask) -> Column:
    """`text` has the items with a NUL between them. Only if they have NULs of their own are they measured."""
    data = np.frombuffer(text, np.uint8)
    ends = np.append(np.flatnonzero(data == 0), len(text))
    if len(ends) != count:
        ends = np.cumsum(np.fromiter(map(len, items), np.intp, count) + 1) - 1
    spans = np.empty((count, 2), np.intp)
    spans[:, 1] = np.diff(ends, prepend=-1) - 1
    spans[:, 0] = ends - spans[:, 1] + data.ctypes.data
    return Column(type, spans, nulls, text)


def _string_column(items: list[str], nulls: Mask) -> Column:
    return _text_column("STRING", "\0".join(items).encode(), map(str.encode, items), len(items), nulls)


def _binary_column(items: list[bytes], nulls: Mask) -> Column:
    return _text_column("BINARY", b"\0".join(items), items, len(items), nulls)


def _time_column(values: NDArray[Any], nulls: Mask) -> Column:
    nulls = _either(nulls, np.isnat(values))
    kind, unit = values.dtype.kind, np.datetime_data(values.dtype)[0]
    if kind == "m" and unit in "YM":
        return Column("INTERVAL YEAR TO MONTH", values.astype("m8[M]").view(np.int64), nulls)
    is_date = kind == "M" and unit in "YMWD"
    converted = values.astype("M8[D]" if is_date else f"{kind}8[us]", copy=False)
    if converted is not values:
        is_kept = converted.astype(values.dtype) == values
        if not (is_kept if nulls is None else is_kept | nulls).all():
            raise ValueError(f"its times do not all fit in microseconds; round them, as with astype('{kind}8[us]')")
    return Column("DATE" if is_date else "TIMESTAMP" if kind == "M" else DURATION, converted.view(np.int64), nulls)


def _decimal_column(items: Sequence[Any], nulls: Mask) -> Column:
    scale = max(0, *(-int(decimal.Decimal(item).as_tuple().exponent) for item in items))
    with decimal.localcontext() as context:
        context.prec = decimal.MAX_PREC
        unscaled = np.array([int(decimal.Decimal(item).scaleb(scale)) for item in items], np.int64)
    return Column(f"DECIMAL({max(19, scale)},{scale})", unscaled, nulls)


def _time_objects(items: list[Any], dtype: str, nulls: Mask) -> Column:
    if any(getattr(item, "nanosecond", 0) or getattr(item, "nanoseconds", 0) for item in items):  # pandas' own
        raise ValueError("its times do not all fit in microseconds; round them")
    utc = datetime.timezone.utc
    plain = [item.astimezone(utc).replace(tzinfo=None) if getattr(item, "tzinfo", None) else item for item in items]
    return _time_column(np.array(plain, dtype), nulls)


_OBJECT_KINDS: list[tuple[tuple[type, ...], Callable[[list[Any], Mask], Column]]] = [
    ((str,), _string_column),
    ((bytes,), _binary_column),
    ((bool, np.bool_), lambda items, nulls: _numpy_column(np.array(items, bool), nulls)),
    ((int, np.integer), lambda items, nulls: _numpy_column(np.array([*map(int, items)], np.int64), nulls)),
    ((int, np.integer, float, np.floating), lambda items, nulls: _numpy_column(np.array(items, float), nulls)),
    ((int, decimal.Decimal), _decimal_column),
    ((datetime.datetime,), lambda items, nulls: _time_objects(items, "M8[us]", nulls)),
    ((datetime.timedelta,), lambda items, nulls: _time_objects(items, "m8[us]", nulls)),
    ((datetime.date, np.datetime64), lambda items, nulls: _time_objects(items, "M8", nulls)),
]


def _object_column(values: NDArray[Any], nulls: Mask) -> Column:
    items = values.tolist()
    if items and nulls is None:
        with suppress(TypeError):  # joining them is the quickest way to learn that all are text
            return _string_column(items, None)
    classes = set(map(type, items))
    if type(None) in classes:
        nulls = _either(nulls, np.array([item is None for item in items], bool))
    if len(items) == 0 or (nulls is not None and nulls.all()):
        return Column(None, values, nulls)
    if nulls is not None:
        filler = items[nulls.argmin()]
        items = [filler if is_null else item for item, is_null in zip(items, nulls.tolist())]
        classes = set(map(type, items))
    for allowed, convert in _OBJECT_KINDS:
        if all(issubclass(found, allowed) for found in classes):
            return convert(items, nulls)
    names = " and ".join(sorted(found.__name__ for found in classes))
    raise TypeError(f"it holds {names}; give it one plain type, or pass nested values in an Arrow or Polars table")


def _numpy_column(values: NDArray[Any], nulls: Mask) -> Column:
    if values.ndim != 1:
        raise ValueError(f"it has the shape {values.shape}, but a column has one dimension")
    if not values.dtype.isnative:
        values = values.astype(values.dtype.newbyteorder("="))
    nulls = None if nulls is None else np.ascontiguousarray(nulls)
    kind = values.dtype.kind
    if kind == "b":
        return Column("BOOLEAN", values.view(np.uint8), nulls)
    if kind in "iu":
        return Column("BIGINT", values, nulls)
    if kind == "f" and values.itemsize <= 8:
        return Column("DOUBLE", values.astype(np.float32) if values.itemsize == 2 else values, nulls)
    if kind in "mM":
        return _time_column(values, nulls)
    if kind == "S":
        return _object_column(np.char.decode(values, "utf-8"), nulls)
    if kind in "OUT":
        return _object_column(values, nulls)
    raise TypeError(f"SQL has no type for {values.dtype}")


def _pandas_column(series: Any) -> Column:
    """As pandas has it, NaN is a missing value."""
    dtype = series.dtype
    if dtype.name == "category" and len(dtype.categories):
        codes, column = np.asarray(series.array.codes), _pandas_column(dtype.categories)
        return Column(column.type, column.values[codes], _either(None, codes < 0), column.text)
    if getattr(dtype, "tz", None):
        return _time_column(series.array.tz_convert(None).to_numpy(), None)
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        values = series.to_numpy()
        has_nan = dtype.kind == "f" and np.isnan(values.min(initial=0))
        return _numpy_column(values, np.isnan(values) if has_nan else None)
    nulls = _either(None, np.asarray(series.isna()))
    if dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype"):
        return _numpy_column(series.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0)), nulls)
    return _object_column(series.to_numpy(object), nulls)


def _is_pandas(value: object, *classes: str) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, tuple(getattr(pandas, name) for name in classes))


def _column(values: Any) -> Column:
    if _is_pandas(values, "Series", "Index"):
        return _pandas_column(values)
    if hasattr(values, "isna") and "pandas" in sys.modules:
        return _pandas_column(sys.modules["pandas"].Series(values))
    # NumPy would turn the NULLs of a Polars or Arrow column into NaN.
    if hasattr(values, "drop_nulls") and values.null_count():
        values = values.to_list()
    elif hasattr(values, "to_pylist") and values.null_count:
        values = values.to_pylist()
    if isinstance(values, (list, tuple)):
        return _object_column(np.fromiter(values, object, len(values)), None)
    mask = getattr(values, "mask", None) if isinstance(values, np.ndarray) else None
    return _numpy_column(np.asarray(values), mask if np.ndim(mask) else None)  # type: ignore[arg-type]


# ---- Tables ----


def _arrays(table_name: str, named: Sequence[tuple[object, object]]) -> Arrays:
    columns: dict[str, Column] = {}
    for key, values in named:
        if str(key) in columns:
            raise ValueError(f"the table {table_name} has two columns called {key}")
        try:
            columns[str(key)] = _column(values)
        except (TypeError, ValueError, ArithmeticError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"the column {key} of {table_name}: {error}") from None
    lengths = {name: len(column.values) for name, column in columns.items()}
    if len(set(lengths.values())) != 1:
        raise ValueError(f"the table {table_name} needs one or more columns of one length, but has {lengths}")
    return Arrays(columns, *set(lengths.values()))


def is_held_by_arrow(dtype: object) -> bool:
    return getattr(dtype, "storage", "").startswith("pyarrow")


def convert(name: str, table: Any) -> "Arrays | ArrowStream":
    if _is_pandas(table, "Series"):
        table = table.to_frame()
    if _is_pandas(table, "DataFrame"):
        levels = [level for level in table.index.names if level is not None and level not in table.columns]
        if not any(map(is_held_by_arrow, table.dtypes)):
            return _arrays(name, [*((level, table.index.get_level_values(level)) for level in levels), *table.items()])
        table = table.reset_index(levels) if levels else table
        table = sys.modules["pyarrow"].Table.from_pandas(table, preserve_index=False)
    if isinstance(table, Mapping):
        return _arrays(name, list(table.items()))
    if isinstance(table, np.ndarray) and table.dtype.names:
        return _arrays(name, [(field, table[field]) for field in table.dtype.names])
    if hasattr(table, "__arrow_c_stream__"):
        return ArrowStream(table.__arrow_c_stream__())
    advice = "call its collect()" if hasattr(table, "collect") else "give a data frame, or a dict of columns"
    raise TypeError(f"{name} is a {type(table).__name__}, which is neither a table nor a parameter; {advice}")
