"""Builds Parquet files byte by byte, from the format's specification: damaged ones and old kinds."""

import struct

INT32, INT64, INT96, DOUBLE, BYTES, FIXED = 1, 2, 3, 5, 6, 7
REQUIRED, OPTIONAL, REPEATED = range(3)
UTF8, MAP, MAP_KEY_VALUE, LIST = range(4)


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def zigzag(number):
    return varint(number << 1 ^ number >> 63)


def thrift(value):
    """Its type and its bytes. A struct is a dict by field number."""
    if isinstance(value, bool):
        return 2 - value, b""
    if isinstance(value, int):
        return 6, zigzag(value)
    if isinstance(value, str | bytes):
        data = value.encode() if isinstance(value, str) else value
        return 8, varint(len(data)) + data
    if isinstance(value, list):
        items = [thrift(item) for item in value]
        return 9, bytes([0xF0 | (items[0][0] if items else 12)]) + varint(len(items)) + b"".join(i[1] for i in items)
    fields = [(number, *thrift(item)) for number, item in value.items() if item is not None]
    return 12, b"".join(bytes([kind]) + zigzag(number) + data for number, kind, data in fields) + b"\0"


def leaf(name, physical=INT32, repetition=REQUIRED, converted=None, more=None):
    return {1: physical, 3: repetition, 4: name, 6: converted} | (more or {})


def group(name, children=1, repetition=REQUIRED, converted=None):
    return {3: repetition, 4: name, 5: children, 6: converted}


def levels(*values):
    return runs(*((1, value) for value in values))


def runs(*counts_and_values):
    data = b"".join(varint(count << 1) + bytes([value]) for count, value in counts_and_values)
    return struct.pack("<I", len(data)) + data


def ints(*values, code="i"):
    return struct.pack(f"<{len(values)}{code}", *values)


def texts(*values):
    return b"".join(ints(len(value)) + value for value in values)


def page(count, data, encoding=0, level_encoding=3, header=None):
    described = {1: count, 2: encoding, 3: level_encoding, 4: level_encoding}
    return count, thrift({1: 0, 2: len(data), 3: len(data), 5: described} | (header or {}))[1] + data


def ending(footer):
    return footer + ints(len(footer)) + b"PAR1"


def parquet_file(schema, chunks, rows, columns=1, codec=0, statistics=None, footer=None):
    """One row group. Each chunk is a list of pages."""
    data, described = b"PAR1", []
    for element, pages in zip([element for element in schema if 1 in element], chunks):
        stored = b"".join(data for _, data in pages)
        count = sum(count for count, _ in pages)
        described.append({2: 0, 3: {1: element[1], 4: codec, 5: count, 7: len(stored), 9: len(data), 12: statistics}})
        data += stored
    whole = {1: 1, 2: [group("schema", columns), *schema], 3: rows, 4: [{1: described, 2: 0, 3: rows}]}
    return data + ending(thrift(whole | (footer or {}))[1])
