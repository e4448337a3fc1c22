"""Seeded random queries with joins, subqueries, set operations and frames, over tables of whole numbers.

Each query has one right set of rows: a LIMIT or a frame inside it orders by all that it could pick from.
"""

import itertools

COLUMNS = ["id", "a", "b", "c"]


def tables(rng, sizes, values):
    """Rows for t0, t1, ...: a row number, and three columns with so many values and some NULLs."""

    def cell():
        return None if rng.random() < 0.1 else rng.randrange(values)

    return {f"t{i}": [(row, cell(), cell(), cell()) for row in range(size)] for i, size in enumerate(sizes)}


def declare(rankfold, rows):
    """Writes the tables, and gives the statements that name them."""
    for name, table in rows.items():
        lines = [",".join("" if cell is None else str(cell) for cell in row) for row in [COLUMNS, *table]]
        rankfold.write(f"{name}.csv", "\n".join(lines) + "\n")
    return "".join(f"CREATE TEMPORARY VIEW {name} AS SELECT * FROM '{name}.csv';\n" for name in rows)


class JoinQueries:
    """`near` are the aliases of the SELECT at hand, and `outer` those of the queries around it.

    With `full_dialect` it also draws what SQLite lacks. With `keyed` every join has an equality, for large tables.
    """

    def __init__(self, rng, names, full_dialect=False, keyed=False):
        self.rng, self.names, self.full_dialect, self.keyed = rng, list(names), full_dialect, keyed
        self.numbers = itertools.count()

    def pick(self, *makers):
        return self.rng.choice(makers)()

    def column(self, aliases):
        return f"{self.rng.choice(aliases)}.{self.rng.choice(COLUMNS + COLUMNS[1:])}"

    def value(self, near, outer, depth):
        column = self.column(near + outer if self.rng.random() < 0.3 and not self.keyed else near)
        if self.rng.random() < 0.6:
            return column
        return self.pick(
            lambda: f"({column} + 1)",
            lambda: f"coalesce({column}, 0)",
            lambda: f"CASE WHEN {self.condition(near, outer, depth)} THEN {column} END",
            lambda: self.scalar(near + outer, depth - 1) if depth else column,
        )

    def link(self, near, other):
        """A condition between the two, mostly an equality."""
        left, right = self.column(near), self.column(other)
        forms = ["{0} = {1}"] * 5 + ["{1} = {0} + 1", "({0} = {1} AND {0} > 1 OR {1} = {0} AND {1} = 0)"]
        loose = ["{0} < {1}", "{0} IS NOT DISTINCT FROM {1}", "({0} = {1} OR {0} IS NULL)", "{0} <> {1}"]
        return self.rng.choice(forms + ([] if self.keyed else loose)).format(left, right)

    def condition(self, near, outer, depth):
        def simple():
            test = self.rng.choice(["> 0", "< 3", "<> 1", "IS NULL", "IS NOT NULL", "IN (0, 2, 3)"])
            return f"{self.column(near if self.keyed else near + near + outer)} {test}"

        if self.rng.random() < 0.4 or not depth:
            return simple()
        negation = self.rng.choice(["", "NOT "])
        width = self.rng.choice([1, 1, 2]) if not self.full_dialect else 1
        sought = ", ".join(self.value(near, outer, 0) for _ in range(width))
        return self.pick(
            lambda: f"({simple()} {self.rng.choice(['AND', 'OR'])} {self.condition(near, outer, depth)})",
            lambda: f"{negation}EXISTS ({self.rows(near + outer, depth - 1, 1)})",
            lambda: f"({sought}) {negation}IN ({self.rows(near + outer, depth - 1, width)})",
            lambda: f"{self.column(near)} >= {self.scalar(near + outer, depth - 1)}",
        )

    def table(self, outer, depth):
        alias = f"r{next(self.numbers)}"
        if depth and self.rng.random() < 0.2:
            return f"({self.rows([] if self.keyed else outer, depth - 1, len(COLUMNS))}) {alias}", alias
        return f"{self.rng.choice(self.names)} {alias}", alias

    def source(self, outer, depth, most_tables):
        """FROM and WHERE, and the aliases that they bring."""
        text, alias = self.table(outer, depth)
        near, where = [alias], []
        for _ in range(self.rng.randrange(most_tables)):
            kinds = ["JOIN", "JOIN", "CROSS JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"]
            if self.full_dialect:  # DuckDB refuses outer values in an outer join
                kinds = kinds[:3] if outer else kinds + ["SEMI JOIN", "ANTI JOIN"]
            kind = self.rng.choice(kinds)
            table, alias = self.table(outer, depth)
            link = self.link([alias], near)
            if kind == "CROSS JOIN" and not self.keyed:
                where.append(link)
                text += f" {kind} {table}"
            else:
                side = self.rng.choice([[alias], near])
                more = self.condition(side, [] if self.keyed else outer, 0 if self.full_dialect else min(depth, 1))
                text += f" {kind.replace('CROSS ', '')} {table} ON {link}" + self.rng.choice(["", f" AND {more}"])
            near = near if kind in ("SEMI JOIN", "ANTI JOIN") else [*near, alias]
        where += [self.link(near, outer) for _ in range(self.rng.choice([0, 1, 1, 1, 2]) if outer else 0)]
        where += [self.condition(near, outer, depth) for _ in range(self.rng.randrange(3))]
        return f"FROM {text}" + (f" WHERE {' AND '.join(where)}" if where else ""), near

    def aggregate(self, near):
        return self.rng.choice(["count(*)", "count({})", "sum({})", "max({})", "count(DISTINCT {})"]).format(
            self.column(near)
        )

    def frame(self, near):
        key, value = self.column(near), self.column(near)
        return self.rng.choice(
            [
                f"rank() OVER (PARTITION BY {key} ORDER BY {value} NULLS FIRST)",
                f"sum({value}) OVER (PARTITION BY {key})",
                f"count({value}) OVER (ORDER BY {key} NULLS FIRST RANGE BETWEEN 1 PRECEDING AND CURRENT ROW)",
                f"sum({value}) OVER (PARTITION BY {key} ORDER BY {value} DESC NULLS LAST)",
            ]
        )

    def scalar(self, outer, depth):
        source, near = self.source(outer, depth, 2)
        column = self.column(near)
        return self.pick(
            lambda: f"(SELECT {self.aggregate(near)} {source})",
            lambda: f"(SELECT {self.aggregate(near)} + {self.column(outer)} {source})",
            lambda: f"(SELECT {self.aggregate(near)} {source} HAVING count(*) <> 1)",
            lambda: f"(SELECT {column} {source} ORDER BY 1 DESC NULLS LAST LIMIT 1)",
        )

    def select(self, outer, depth, width, most_tables):
        source, near = self.source(outer, depth, most_tables)
        items = [self.value(near, outer, depth) for _ in range(width)]
        shape, tail = self.rng.choice(["plain"] * 4 + ["distinct", "grouped", "total", "frame"]), ""
        if shape in ("grouped", "total"):
            items = [self.aggregate(near) for _ in items]
        if shape == "grouped":
            items[0] = self.column(near)
            tail = f" GROUP BY {items[0]}" + self.rng.choice(["", " HAVING count(*) > 1"])
            if depth and self.rng.random() < 0.3:
                tail = f" GROUP BY {items[0]} HAVING {items[0]} IN (SELECT a FROM t1 WHERE b <= {items[0]} AND id < 9)"
        if shape == "frame":
            items[-1] = self.frame(near)
        named = ", ".join(f"{item} AS {name}" for item, name in zip(items, COLUMNS))
        return f"SELECT {'DISTINCT ' * (shape == 'distinct')}{named} {source}{tail}"

    def rows(self, outer, depth, width, most_tables=2):
        query = self.select(outer, depth, width, most_tables)
        if self.rng.random() < 0.2:
            operators = ["UNION", "UNION ALL", "INTERSECT", "EXCEPT"]
            operators += ["INTERSECT ALL", "EXCEPT ALL"] if self.full_dialect and not outer else []
            query += f" {self.rng.choice(operators)} {self.select(outer, depth, width, 2)}"
        elif self.rng.random() < 0.15:
            order = ", ".join(f"{i + 1} NULLS LAST" for i in range(width))
            query += f" ORDER BY {order} LIMIT 3" + self.rng.choice(["", " OFFSET 1"])
        return query

    def query(self):
        return self.rows([], self.rng.choice([0, 1, 1, 2]), 3, most_tables=4)

    def ordered_query(self):
        """Inner and left joins, and the ORDER BY that says in which order their rows must come."""
        aliases = [f"r{i}" for i in range(self.rng.randint(2, 4))]
        text, where = f"{self.rng.choice(self.names)} r0", [self.condition(aliases, [], 1)]
        for i, alias in enumerate(aliases[1:], 1):
            kind = self.rng.choice(["JOIN", "LEFT JOIN", "CROSS JOIN"])
            text += f" {kind} {self.rng.choice(self.names)} {alias}"
            if kind == "CROSS JOIN":
                where.append(self.link([alias], aliases[:i] + aliases[i + 1:]))
            else:
                text += f" ON {self.link([alias], aliases[:i])}"
        ids = ", ".join(f"{alias}.id" for alias in aliases)
        return f"SELECT {ids} FROM {text} WHERE {' AND '.join(where)}", f" ORDER BY {ids}"
