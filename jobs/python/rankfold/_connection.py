"""Engines and folds."""

import ctypes
import datetime
import decimal
import os
import sys
import threading
import warnings
import weakref
from contextlib import contextmanager
from typing import Any, Callable, Iterable, Iterator, Mapping, Optional, TypeVar, Union

import numpy as np

from . import _child, _native, _tables
from ._errors import Error, Notice
from ._native import call, encode, library
from ._result import Result
from ._tables import Arrays, ArrowStream

T = TypeVar("T")
Path = Union[str, "os.PathLike[str]"]
Plugins = Union[Path, Iterable[Path]]
Settings = Optional[Mapping[str, object]]

_VALUES = (str, int, float, decimal.Decimal, datetime.date, datetime.timedelta, np.generic, os.PathLike)
_COUNTED_TYPES = ("DATE", "TIMESTAMP", "INTERVAL", "DECIMAL")


def _spell(name: str, value: object) -> str:
    if isinstance(value, np.timedelta64):
        value = value.astype("m8[us]").item()
    if isinstance(value, datetime.timedelta):
        return f"{value // datetime.timedelta(microseconds=1)} microseconds"
    if isinstance(value, (bool, np.bool_)):
        return str(value).lower()
    if isinstance(value, bytes) or not isinstance(value, _VALUES):
        raise TypeError(f"{name} must be text, a number, a date, a time or a path, not {type(value).__name__}")
    return os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)


def _options(values: Settings) -> "ctypes.Array[_native.Option]":
    return _native.option_list({name: _spell(name, value) for name, value in (values or {}).items()})


def _paths(plugins: Plugins) -> list[bytes]:
    return [encode(path) for path in ([plugins] if isinstance(plugins, (str, os.PathLike)) else plugins)]


def _warn(text: bytes) -> None:
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in ("rankfold", "contextlib"):
        frame, level = frame.f_back, level + 1
    warnings.warn(text.decode(errors="replace"), Notice, level)


def _check_mpi(comm: Any) -> None:
    """A handle from another MPI library would mean nothing to ours."""
    mpi = sys.modules.get("mpi4py.MPI")
    if mpi is None or not isinstance(comm, mpi.Intracomm) or comm == mpi.COMM_NULL:
        raise TypeError(f"connect takes an intracommunicator of mpi4py, such as MPI.COMM_WORLD, not {comm!r}")
    if mpi.Is_initialized() and not _native.has_started_mpi():
        raise Error("mpi4py uses another MPI library than Rankfold", hint="build both with the same MPI")


def _close(engine: ctypes.c_void_p, comm: Any) -> None:
    if comm is None or not sys.modules["mpi4py.MPI"].Is_finalized():
        library.rf_engine_close(engine)


class Connection:
    """An engine that keeps its views, functions and parameters. See `connect`."""

    __module__ = "rankfold"

    def __init__(self, comm: Any, settings: Settings) -> None:
        if comm is not None:
            _check_mpi(comm)
        self._comm, self._engine, self._lock = comm, ctypes.c_void_p(), threading.Lock()
        options = self._agreed(lambda: _options(settings))
        if comm is None:
            call(library.rf_engine_open_alone, options, ctypes.byref(self._engine))
        else:
            call(library.rf_engine_open_handle, comm.py2f(), options, ctypes.byref(self._engine))
        self._finalizer = weakref.finalize(self, _close, self._engine, comm)
        notices: list[bytes] = []
        self._notices, self._listener = notices, _native.Listener(lambda _, text: notices.append(text))
        library.rf_engine_listen(self._engine, self._listener, None)
        library.python_allow_sources(self._engine)

    def close(self) -> None:
        with self._lock:
            self._finalizer()

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @contextmanager
    def _in_use(self) -> Iterator[None]:
        """Warnings come last, since one may be an exception on rank 0 alone."""
        notices: list[bytes] = []
        try:
            with self._lock:
                if not self._finalizer.alive:
                    raise Error("the connection is closed")
                try:
                    yield
                finally:
                    notices, self._notices[:] = self._notices[:], []
        finally:
            for text in notices:
                _warn(text)

    def _agreed(self, prepare: Callable[[], T], summary: Callable[[Any], object] = lambda _: None) -> T:
        """Collective. Fails on all ranks if `prepare` fails on any, or their summaries differ."""
        if self._comm is None:
            return prepare()
        try:
            prepared = prepare()
        except Exception as error:
            self._comm.allgather((f"{type(error).__name__}: {error}", None))
            raise
        reports = self._comm.allgather((None, summary(prepared)))
        for rank, (fault, _) in enumerate(reports):
            if fault:
                raise Error(f"on rank {rank}: {fault}")
        for rank, (_, other) in enumerate(reports):
            if other != reports[0][1]:
                raise Error(f"ranks 0 and {rank} made different calls", f"{reports[0][1]}\n{other}",
                            "only the tables' rows may differ between ranks")
        return prepared

    def _interruptibly(self, function: Any, *arguments: object) -> None:
        """Python sees Ctrl-C only between its own instructions, so the call gets a thread."""
        if self._comm is not None or threading.current_thread() is not threading.main_thread():
            return call(function, *arguments)
        failure, statuses, done = _native.Failure(), [], threading.Event()

        def work() -> None:
            statuses.append(function(*arguments, ctypes.byref(failure)))
            done.set()

        worker = threading.Thread(target=work, daemon=True)
        try:
            worker.start()
            done.wait()
        finally:
            # The engine and the tables must outlast the call, however often Ctrl-C comes.
            while not statuses and worker in threading.enumerate():
                try:
                    library.rf_engine_cancel(self._engine)
                    done.wait(0.01)
                except KeyboardInterrupt:
                    pass
        if statuses[0]:
            raise failure.as_error()

    def _add_table(self, name: str, table: "Arrays | ArrowStream") -> None:
        if isinstance(table, ArrowStream):
            return call(library.rf_engine_add_arrow, self._engine, encode(name), table.as_argument())
        # A rank without rows or values goes along with the others' types.
        mine = (table.row_count == 0, [column.type for column in table.columns.values()])
        found = sorted(self._comm.allgather(mine) if self._comm else [mine], key=lambda one: bool(one[0]))
        types: dict[str, str] = {}
        for index, (key, column) in enumerate(table.columns.items()):
            if table.row_count == 0:
                column.type = None
            known = [theirs[index] for _, theirs in found if theirs[index]]
            types[key] = column.type or [*known, "STRING"][0]
        arrays = table.as_arguments(types)
        call(library.rf_engine_add_arrays, self._engine, encode(name), _tables.declare(types), *arrays)

    def _load(self, plugins: list[bytes]) -> None:
        for path in plugins:
            call(library.rf_engine_load, self._engine, path)

    def _query(self, query: str, load: Plugins, params: Settings, named: Mapping[str, Any], run: Any) -> Result:
        def prepare() -> tuple[bytes, list[bytes], Any, dict[str, "Arrays | ArrowStream"]]:
            values = {name: value for name, value in named.items() if value is None or isinstance(value, _VALUES)}
            tables = {name: _tables.convert(name, named[name]) for name in named if name not in values}
            return encode(query), _paths(load), _options({**(params or {}), **values}), tables

        def summary(prepared: Any) -> object:
            sql, plugins, parameters, tables = prepared
            columns = [(name, list(getattr(table, "columns", ["Arrow"]))) for name, table in tables.items()]
            return sql, plugins, [(option.name, option.value) for option in parameters[:-1]], columns

        with self._in_use():
            sql, plugins, parameters, tables = self._agreed(prepare, summary)
            stream = _native.ArrowArrayStream()
            try:
                for name, table in tables.items():
                    self._add_table(name, table)
                run(sql, plugins, parameters, _native.Output(ctypes.pointer(stream)))
                return Result(stream)
            finally:
                for name in tables:
                    call(library.rf_engine_drop, self._engine, encode(name))

    def sql(
        self, query: str, /, *, load: Plugins = (), params: Settings = None, root_only: bool = False, **named: Any
    ) -> Result:
        """As `rankfold.sql`. All ranks call it, each with its own rows of the tables.

        Every rank gets the result, or with `root_only` the others get no rows. Plugins stay loaded.
        """

        def run(sql: bytes, plugins: list[bytes], parameters: Any, output: _native.Output) -> None:
            self._load(plugins)
            output.on_every_rank = not root_only
            if self._comm is None and library.python_is_one_query(sql):
                self._run_isolated(sql, [], parameters, output, ranks=0)
            else:
                self._interruptibly(library.rf_engine_query, self._engine, sql, parameters, ctypes.byref(output))

        return self._query(query, load, params, named, run)

    def _ran_here(self, sql: bytes, parameters: Any, rows: int) -> bool:
        """False if the query meets a plugin or a large input, which it does before it has any rows."""
        needs_child = ctypes.c_bool()
        arguments = self._engine, sql, parameters, rows, ctypes.byref(needs_child)
        try:
            self._interruptibly(library.python_try_query, *arguments)
        except Error:
            if not needs_child:
                raise
            self._notices.clear()
        return not needs_child

    def _run_isolated(
        self, sql: bytes, plugins: list[bytes], parameters: Any, output: _native.Output, ranks: int
    ) -> None:
        may_stay = ranks <= 1 and not plugins and library.python_is_one_query(sql)
        with _child.memory_file() as rows:
            if not (may_stay and self._ran_here(sql, parameters, rows)):
                _child.run(self._engine, sql, parameters, plugins, ranks, rows, self._notices)
            call(library.python_read_rows, self._engine, rows, ctypes.byref(output))

    def fold(self, query: str, columns: Mapping[str, str], *, load: Plugins = (), params: Settings = None) -> "Fold":
        """Collective. `query` aggregates the table `input`, whose SQL types `columns` gives by name."""
        with self._in_use():
            declared, sql, plugins, parameters = self._agreed(
                lambda: (_tables.declare(columns), encode(query), _paths(load), _options(params)), lambda it: it[:3]
            )
            self._load(plugins)
            handle = ctypes.c_void_p()
            call(library.rf_fold_open, self._engine, declared, sql, parameters, ctypes.byref(handle))
            return Fold(self, handle, {name: type.strip().upper() for name, type in columns.items()})


class Fold:
    """A query whose rows come over time. It keeps their groups, until it or its connection is closed."""

    __module__ = "rankfold"

    def __init__(self, connection: Connection, handle: ctypes.c_void_p, types: dict[str, str]) -> None:
        self._connection, self._handle, self._types = connection, handle, types
        self._fault: Optional[Exception] = None

    @contextmanager
    def _in_use(self) -> Iterator[None]:
        with self._connection._in_use():
            if not self._handle:
                raise Error("the fold is closed")
            yield

    def update(self, table: Any) -> None:
        """Adds this rank's rows, without communicating.

        Among several ranks a failure is raised by the next `evaluate` or `save`, on all of them.
        """
        try:
            self._add(table)
        except Exception as error:
            if self._connection._comm is None or self._connection._comm.size == 1:
                raise
            self._fault = self._fault or error

    def _raise_fault(self) -> None:
        if self._fault:
            raise self._fault

    def _add(self, table: Any) -> None:
        rows = _tables.convert("input", table)
        with self._in_use():
            if isinstance(rows, ArrowStream):
                return call(library.rf_fold_update_arrow, self._handle, rows.as_argument())
            for name, declared in self._types.items():
                if name not in rows.columns:
                    raise ValueError(f"the fold needs a column {name}, but was given {list(rows.columns)}")
                # These reach the engine as counts, whose unit only their type gives.
                found = rows.columns[name].type or declared
                if (found.startswith(_COUNTED_TYPES) or declared.startswith(_COUNTED_TYPES)) and found != declared:
                    raise TypeError(f"the column {name} is declared as {declared}, but was given as {found}")
            call(library.rf_fold_update, self._handle, *rows.as_arguments(self._types))

    def evaluate(self, *, root_only: bool = False) -> Result:
        """Collective. The result for all rows so far; updates may go on."""
        with self._in_use():
            self._connection._agreed(self._raise_fault)
            stream = _native.ArrowArrayStream()
            output = _native.Output(ctypes.pointer(stream), on_every_rank=not root_only)
            call(library.rf_fold_evaluate, self._handle, ctypes.byref(output))
            return Result(stream)

    def save(self, path: Path) -> None:
        """Collective. Writes the groups to one file."""
        with self._in_use():
            self._connection._agreed(self._raise_fault)
            call(library.rf_fold_save, self._handle, self._connection._agreed(lambda: encode(path)))

    def restore(self, path: Path) -> None:
        """Collective. Replaces the groups with those saved from the same fold, on any number of ranks."""
        with self._in_use():
            call(library.rf_fold_restore, self._handle, self._connection._agreed(lambda: encode(path)))
            self._fault = None

    def close(self) -> None:
        with self._connection._lock:
            if self._connection._finalizer.alive:
                library.rf_fold_close(self._handle)
            self._handle = ctypes.c_void_p()
