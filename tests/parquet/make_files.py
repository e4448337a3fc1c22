#!/usr/bin/env python3
"""Write one table as Parquet with PyArrow, DuckDB and Polars, in many ways, beside its rows as JSON.

Without arguments it makes the files in this folder again. With --show it prints a file's rows as
one of the three reads them. JSON is spelt as Rankfold prints it.
"""

import argparse
import datetime
import decimal
import itertools
import json
import math
import random
import struct
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import polars
import pyarrow as pa
import pyarrow.parquet as pq

CODECS = ["none", "snappy", "gzip", "zstd", "lz4", "brotli"]
EPOCH = datetime.datetime(1970, 1, 1)


def make_table(count: int) -> Any:
    draw = random.Random(count)

    def maybe(make: Callable[[], Any]) -> Any:
        return None if draw.random() < 0.2 else make()

    def some(make: Callable[[], Any]) -> list[Any]:
        return [maybe(make) for _ in range(draw.choice([0, 1, 2, 5]))]

    def signed(bits: int) -> int:
        return draw.choice([-(1 << bits - 1), (1 << bits - 1) - 1, draw.getrandbits(bits) - (1 << bits - 1)])

    def exact(digits: int, scale: int) -> decimal.Decimal:
        return decimal.Decimal(f"{draw.randrange(1 - 10**digits, 10**digits)}e-{scale}")

    def word() -> str:
        return draw.choice(["", "a", "Zürich", "東京", "lot "]) + str(draw.randrange(4))

    def moment(step: int) -> datetime.datetime:
        return EPOCH + datetime.timedelta(microseconds=draw.randrange(-(10**15), 10**15) // step * step)

    point = pa.struct([("x", pa.int32()), ("tags", pa.list_(pa.string()))])
    columns: dict[str, tuple[Any, Callable[[], Any]]] = {
        "flag": (pa.bool_(), lambda: draw.random() < 0.5),
        "i8": (pa.int8(), lambda: signed(8)),
        "i32": (pa.int32(), lambda: signed(32)),
        "i64": (pa.int64(), lambda: signed(64)),
        "u32": (pa.uint32(), lambda: draw.getrandbits(32)),
        "u64": (pa.uint64(), lambda: draw.getrandbits(64)),
        "f32": (pa.float32(), lambda: struct.unpack("f", struct.pack("f", draw.gauss(0, 9)))[0]),
        "f64": (pa.float64(), lambda: draw.choice([draw.random(), draw.gauss(0, 1e9), math.inf, math.nan])),
        "d9": (pa.decimal128(9, 2), lambda: exact(9, 2)),
        "d18": (pa.decimal128(18, 0), lambda: exact(18, 0)),
        "d38": (pa.decimal128(38, 10), lambda: exact(38, 10)),
        "word": (pa.string(), word),
        "line": (pa.string(), lambda: word() * draw.choice([1, 1, 2, 40])),
        "bytes": (pa.binary(), lambda: draw.randbytes(draw.randrange(4))),
        "fixed": (pa.binary(3), lambda: draw.randbytes(3)),
        "day": (pa.date32(), lambda: moment(1).date()),
        "ms": (pa.timestamp("ms"), lambda: moment(1000)),
        "us": (pa.timestamp("us"), lambda: moment(1)),
        "ns": (pa.timestamp("ns"), lambda: moment(1)),
        "clock": (pa.time64("us"), lambda: moment(draw.choice([1, 10**6])).time()),
        "lists": (pa.list_(pa.list_(pa.int64())), lambda: some(lambda: some(lambda: draw.randrange(99)))),
        "points": (pa.list_(point), lambda: some(lambda: {"x": maybe(lambda: signed(8)), "tags": some(word)})),
        "point": (point, lambda: {"x": maybe(lambda: signed(8)), "tags": maybe(lambda: some(word))}),
        "scores": (pa.map_(pa.string(), pa.float64()), lambda: list(zip("abcde", some(draw.random)))),
    }
    arrays = {name: pa.array([maybe(make) for _ in range(count)], kind) for name, (kind, make) in columns.items()}
    table = pa.table({"id": pa.array(range(count), pa.int64())} | arrays)
    return table.cast(table.schema.set(0, table.schema.field(0).with_nullable(False)))


def spelt(value: Any, name: str = "") -> str:
    if name == "scores" and isinstance(value, list):
        value = dict(pair.values() if isinstance(pair, dict) else pair for pair in value)
    if isinstance(value, dict):
        return "{" + ",".join(f"{spelt(key)}:{spelt(item, key)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(spelt, value)) + "]"
    if isinstance(value, decimal.Decimal):
        return f"{value:f}"
    if isinstance(value, bytes):
        value = "".join(chr(byte) if 32 <= byte < 127 and byte != 92 else f"\\x{byte:02X}" for byte in value)
    elif isinstance(value, datetime.date | datetime.time):
        value = str(value).rstrip("0") if "." in str(value) else str(value)
    elif isinstance(value, float) and not math.isfinite(value):
        value = json.dumps(value)
    return json.dumps(value, ensure_ascii=False)


def as_lines(rows: list[dict[str, Any]]) -> str:
    return "".join(spelt(row) + "\n" for row in rows)


def write_files(table: Any, folder: Path, every_way: bool) -> None:
    def encoded(**encodings: str) -> dict[str, Any]:
        chosen = {column: encoding for encoding, columns in encodings.items() for column in columns.split()}
        return {"use_dictionary": False, "column_encoding": chosen, "store_decimal_as_integer": True}

    ways: dict[str, dict[str, Any]] = {
        "dictionary": {"write_page_checksum": True, "dictionary_pagesize_limit": 6 * len(table)},
        "plain": {"use_dictionary": False, "use_deprecated_int96_timestamps": True, "write_statistics": False},
        "delta": encoded(
            DELTA_BINARY_PACKED="id i8 i32 i64 u32 u64 d9 d18 day us lists.list.element.list.element",
            DELTA_BYTE_ARRAY="line fixed d38 point.tags.list.element",
            DELTA_LENGTH_BYTE_ARRAY="word bytes",
            RLE="flag",
        ),
        "split": encoded(BYTE_STREAM_SPLIT="i32 i64 f32 f64 d38 fixed"),
        "legacy": {"version": "1.0", "use_compliant_nested_type": False, "coerce_timestamps": "us"},
    }
    group_rows = len(table) * 2 // 3
    few = zip(ways, ["1.0", "1.0", "2.0", "2.0"], ["snappy", "brotli", "zstd", "lz4"])
    for way, pages, codec in itertools.product(ways, ["1.0", "2.0"], CODECS) if every_way else few:
        sizes = {"data_page_size": len(table) * 2, "write_batch_size": len(table) // 5, "row_group_size": group_rows}
        path = folder / f"pyarrow-{way}-v{pages[0]}-{codec}.parquet"
        settings = sizes | ways[way]
        pq.write_table(table, path, compression=codec, data_page_version=pages, store_schema=False, **settings)
    for version, codec in itertools.product(["V1", "V2"], CODECS) if every_way else [("V2", "gzip")]:
        options = f"PARQUET_VERSION {version}, COMPRESSION '{codec.replace('none', 'uncompressed')}'"
        path = folder / f"duckdb-{version.lower()}-{codec}.parquet"
        duckdb.from_arrow(table).query("t", f"COPY t TO '{path}' ({options}, ROW_GROUP_SIZE {group_rows})")
    for codec in CODECS if every_way else ["none"]:
        frame: Any = polars.from_arrow(table.drop_columns("scores"))  # it has no maps
        compression = codec.replace("none", "uncompressed")
        frame.write_parquet(folder / f"polars-{codec}.parquet", compression=compression, row_group_size=group_rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("path", nargs="?", type=Path, default=Path(__file__).parent)
    parser.add_argument("--rows", type=int, default=30)
    parser.add_argument("--every-way", action="store_true", help="each encoding with each page version and codec")
    parser.add_argument("--show", choices=["pyarrow", "duckdb", "polars"])
    args = parser.parse_args()
    if args.show == "pyarrow":
        print(as_lines(pq.read_table(args.path, page_checksum_verification=True).to_pylist()), end="")
    elif args.show == "duckdb":
        result = duckdb.read_parquet(str(args.path))
        print(as_lines([dict(zip(result.columns, row)) for row in result.fetchall()]), end="")
    elif args.show == "polars":
        print(as_lines(polars.read_parquet(args.path).to_dicts()), end="")
    else:
        table = make_table(args.rows)
        (args.path / "rows.jsonl").write_text(as_lines(table.to_pylist()))
        write_files(table, args.path, args.every_way)


if __name__ == "__main__":
    main()
