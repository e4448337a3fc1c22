"""SQL over files and arrays, on every core or on MPI ranks, with aggregates written in C."""

import functools
import operator
from typing import Any, Optional

from ._connection import Connection, Fold, Plugins, Settings
from ._errors import Error, Notice
from ._native import library as _library
from ._result import Result

__all__ = ["Connection", "Error", "Fold", "Notice", "Result", "connect", "sql"]
__version__: str = _library.rf_version().decode()


def sql(
    query: str,
    /,
    *,
    load: Plugins = (),
    params: Settings = None,
    ranks: Optional[int] = None,
    settings: Settings = None,
    **named: Any,
) -> Result:
    """Runs statements, and gives the rows of the last one that has any.

    load: one or more plugins, as .c, .cpp or .so files.
    params: the values of :name and ${name}, which never become SQL.
    ranks: how many processes share the work; by default one for each core that the input is worth.
    settings: memory, temp_dir, merge and stats, as on the command line.
    named: parameters too, and tables: dicts of NumPy arrays, or pandas, Polars or Arrow tables.
    """
    if ranks is not None and not 0 < operator.index(ranks) < 2**31:
        raise ValueError(f"ranks must be at least 1, not {ranks}")
    with Connection(None, settings) as connection:
        run = functools.partial(connection._run_isolated, ranks=int(ranks or 0))
        return connection._query(query, load, params, named, run)


def connect(comm: Any = None, *, settings: Settings = None) -> Connection:
    """An engine on the ranks of an mpi4py communicator, all of which call this, or else in this process."""
    return Connection(comm, settings)
