"""A drawn table, saved in a drawn style, gives its exact rows or an error, and never other rows."""

import csv
import datetime
import gzip
import io
import json
import random
from dataclasses import dataclass, field

import pytest

WORDS = ["Oslo", "Lima", "north", "open", "Café", "x"]
PHRASES = ["New York", "Doe, J", 'say "hi"', "two\nlines", "a;b", "#1 pick", "50% off", "@home", "NA", "a|b"]
NAMES = ["site", "kind", "amount", "load", "taken", "depth", "remark", "level"]
TITLES = [["Quarterly report"], ["Survey", "Printed 3 May"], ["Run 7 of the solver, second try"]]
DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "blanks": " "}


@dataclass
class Saved:
    names: list
    rows: list
    files: dict = field(default_factory=dict)
    has_header: bool = True
    ambiguities: list = field(default_factory=list)  # why it has two readings, if it has


def draw_value(draw, kind, plain):
    if kind == "text":
        return draw.choice(WORDS if plain or draw.random() < 0.6 else PHRASES)
    if kind == "integer":
        return draw.randrange(-99, 999)
    if kind == "real":
        return draw.randrange(-9999, 999999) // 5 * 5 / 100 + 0.0
    if kind == "code":
        return f"0{draw.randrange(1000):03}"
    return (datetime.date(2020, 1, 1) + datetime.timedelta(draw.randrange(1500))).isoformat()


def spell(value, kind, style):
    if value is None:
        return style["missing"] if kind != "text" else ""
    if kind != "real":
        return str(value)
    text = f"{value:,.2f}" if style["groups"] else f"{value:.2f}"
    return text.translate(str.maketrans(",.", ".,")) if style["decimal_comma"] else text


def write_lines(rows, style):
    if style["delimiter"] == " ":
        return "".join(" ".join(cell.rjust(style["pad"]) for cell in row) + style["line_end"] for row in rows)
    text = io.StringIO()
    csv.writer(text, delimiter=style["delimiter"], quoting=style["quoting"]).writerows(rows)
    return text.getvalue().replace("\r\n", style["line_end"])


def draw_style(draw):
    delimiter = draw.choice([",", *DELIMITERS.values()])
    has_blanks = delimiter == " "
    return {
        "delimiter": delimiter,
        "quoting": draw.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "line_end": draw.choice(["\n", "\r\n"]),
        "pad": draw.choice([0, 12]),
        "missing": draw.choice(["NA", "n/a", "NULL", "None"] + ([] if has_blanks else ["#N/A", ""])),
        "decimal_comma": delimiter == ";" and draw.random() < 0.5,
        "groups": not has_blanks and draw.random() < 0.3,
        "top": draw.choice(["", "", "", "title", "padded title", "comment", "settings"]),
        "below_header": draw.choice(["", "", "", "", "brackets", "units", "odd"]),
        "bottom": draw.choice(["", "", "", "", "empty rows", "total"]),
        "mark": draw.choice(["", "", "\ufeff"]),
    }


def draw_table(draw, style):
    plain = style["delimiter"] == " "
    kinds = draw.choices(["text", "integer", "real", "date", "code"], k=draw.randint(1, 4))
    kinds.insert(draw.randint(0, len(kinds)), "integer")
    rows = [[draw_value(draw, kind, plain) for kind in kinds] for _ in range(draw.choice([4, 6, 30, 300]))]
    for row in rows[: draw.choice([0, 0, 1, 2])] + draw.sample(rows[2:], 1):  # sparse, above all at the top
        for column in draw.sample(range(len(kinds)), draw.randint(1, len(kinds) - 1)):
            row[column] = None if kinds[column] != "text" or (not plain and style["quoting"] != csv.QUOTE_ALL) else "x"
    rows[-1] = [draw_value(draw, kind, plain) for kind in kinds]
    return kinds, Saved(draw.sample(NAMES, len(kinds)), rows)


def lines_above_rows(draw, kinds, saved, style):
    width, end = len(kinds), style["line_end"]
    title = draw.choice(TITLES)
    top = {
        "": "",
        "title": "".join(line + end for line in title) + end,
        "padded title": write_lines([[line] + [""] * (width - 1) for line in [*title, ""]], style),
        "comment": "".join(f"# {line}{end}" for line in title),
        "settings": write_lines([["Device", "K2400"], ["Gain", "high"]], style) + end,
    }[style["top"]]
    units = {"brackets": ["[s]", "[kg]"], "units": ["s", "kg"]}.get(style["below_header"])
    cells = [[units[i % 2] for i in range(width)]] if units else []
    saved.ambiguities += ["bare units"] * (style["below_header"] == "units")
    return top + write_lines([saved.names, *cells], style)


def draw_saved(seed):
    draw = random.Random(seed)
    style = draw_style(draw)
    kinds, saved = draw_table(draw, style)
    saved.has_header = draw.random() < 0.8
    if saved.has_header and style["below_header"] == "odd":
        saved.rows[0] = ["ND" if kind == "integer" else value for kind, value in zip(kinds, saved.rows[0])]
        saved.ambiguities.append("a cell that is no number")
    cells = [[spell(value, kind, style) for value, kind in zip(row, kinds)] for row in saved.rows]
    if style["top"] == "comment" and any(row[0].startswith("#") for row in cells):
        saved.ambiguities.append("a row that may be commented out")
    cut = draw.choice([len(cells), len(cells), len(cells) // 2])
    above = lines_above_rows(draw, kinds, saved, style) if saved.has_header else ""
    for index, part in enumerate(filter(None, [cells[:cut], cells[cut:]])):
        if not saved.has_header and not any(map(str.isdigit, "".join(part[0]))):
            saved.ambiguities.append("a first row that may be a header")
        below = [[""] * len(kinds)] * 3 if style["bottom"] == "empty rows" else []
        if style["bottom"] == "total" and kinds[0] != "integer":
            column = kinds.index("integer")
            total = sum(int(row[column]) for row in part if row[column].lstrip("-").isdigit())
            below = [["Total"] + [str(total) if i == column else "0" for i in range(1, len(kinds))]] * (total != 0)
            saved.ambiguities.append("a total")
        content = (style["mark"] + above + write_lines(part + below, style)).encode()
        saved.files[f"{seed}/part-{index}"] = draw.choice([bytes, bytes, gzip.compress])(content)
    return saved


def same_cell(got, wanted):
    """A column with ND in it is text, and keeps its spellings."""
    if isinstance(got, str) and not isinstance(wanted, str):
        return got == str(wanted) or (wanted is None and got in ("", "NA", "n/a", "NULL", "None", "#N/A"))
    return got == wanted


# Tiny files whose header is barely told from their rows.
RARE_SEEDS = [1460, 1855, 1948, 2524, 4954]


@pytest.mark.parametrize(
    "seeds", [[*range(150), *RARE_SEEDS], pytest.param(range(150, 5000), marks=pytest.mark.full)]
)
@pytest.mark.unsanitized
def test_exact_rows_or_an_error(rankfold, seeds):
    wrong, refused = [], []
    for seed in seeds:
        saved = draw_saved(seed)
        for name, content in saved.files.items():
            rankfold.write(name, content)
        names = saved.names if saved.has_header else [f"_c{i}" for i in range(len(saved.names))]
        for items, wanted in ("count(*)", [[len(saved.rows)]]), (", ".join(names), saved.rows):
            done = rankfold.run("sql", "--format", "jsonl", f"SELECT {items} FROM '{seed}'")
            rows = [list(json.loads(line).values()) for line in done.stdout.splitlines()]
            if done.returncode == 0:
                is_right = len(rows) == len(wanted) and all(all(map(same_cell, *pair)) for pair in zip(rows, wanted))
                wrong += [] if is_right else [(seed, items)]
            elif done.returncode != 1 or not saved.ambiguities:
                refused.append((seed, done.stderr))
    assert not wrong and not refused, "\n".join(map(str, wrong + refused))
