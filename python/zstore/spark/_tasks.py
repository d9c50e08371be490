"""What the executors do for a write: give each row its shard, and prepare each part."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow
from pyspark import TaskContext

from zstore import _native
from zstore.spark._cluster import Address, Warnings, sending_errors
from zstore.spark._columns import conform

PREPARED = "part int, written string, warnings array<string>"
PREPARED_IN_ARROW = pyarrow.schema(
    {
        "part": pyarrow.int32(),
        "written": pyarrow.string(),
        "warnings": pyarrow.list_(pyarrow.string()),
    }
)


def as_input(rows: Any, is_in_memory: bool) -> _native.Input:
    return _native.Input.from_stream(rows.__arrow_c_stream__(), is_in_memory)


@dataclass(frozen=True)
class Tasks:
    """All that is sent to the executors. A task changes no table, so it may run twice or die."""

    address: Address
    request: str
    plan: str
    schema: Any
    # The places of the columns that a row's shard depends on.
    key: list[int]
    reads_twice: bool

    def route(self, keys: Iterable[Any]) -> Iterator[Any]:
        """The shards of arrays of structs."""
        schema = pyarrow.schema(self.schema.field(at) for at in self.key)
        with sending_errors():
            router = _native.Split(self.address.reach(Warnings()), self.request).router(self.plan)
            for structs in keys:
                parts = router.parts(as_input(conform(structs.flatten(), schema), True))
                buffers = [None, pyarrow.py_buffer(parts)]
                yield pyarrow.Array.from_buffers(pyarrow.int32(), len(structs), buffers)

    def prepare_partition(self, batches: Iterable[Any]) -> Iterator[Any]:
        task = TaskContext.get()
        assert task, "it runs on an executor"
        yield self.prepare(task.partitionId(), batches)

    def prepare_empty(self, numbers: Iterable[Any]) -> Iterator[Any]:
        for batch in numbers:
            yield from (self.prepare(part, []) for part in batch.column(0).to_pylist())

    def prepare(self, part: int, batches: Iterable[Any]) -> Any:
        """One row of `PREPARED`."""
        conformed = (conform(batch.columns, self.schema) for batch in batches)
        rows = as_input(pyarrow.RecordBatchReader.from_batches(self.schema, conformed), False)
        warnings = Warnings()
        with sending_errors():
            split = _native.Split(self.address.reach(warnings), self.request)
            written = split.prepare(self.plan, part, rows, self.reads_twice)
        return pyarrow.record_batch([[part], [written], [warnings.messages]], PREPARED_IN_ARROW)
