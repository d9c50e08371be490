"""A scan as a dataset of pyarrow, which is the only thing that DuckDB pushes its work into."""

from typing import Any, NoReturn

import pyarrow
import pyarrow.dataset

from zstore import _pushdown
from zstore._scan import Scan


def unsupported(*_: object, **__: object) -> NoReturn:
    raise TypeError("a scan of zstore has no files of pyarrow's; use scanner() or to_arrow()")


class DatasetScan(Scan, pyarrow.dataset.Dataset):  # type: ignore[misc]
    __doc__ = Scan.__doc__

    @property
    def schema(self) -> "pyarrow.Schema":
        """Its columns, with their Arrow types."""
        return pyarrow.schema(self._rows)

    def scanner(self, columns: Any = None, filter: Any = None, **options: Any) -> Any:
        """A scanner of pyarrow, which reads only the columns and blocks that it needs."""
        test, tested = (None, []) if filter is None else _pushdown.of_arrow(filter)
        read = self.columns
        if isinstance(columns, list) and tested is not None:
            read = [*columns, *tested] or read[:1]
        batches = pyarrow.RecordBatchReader.from_stream(self._narrow(read, test))
        return pyarrow.dataset.Scanner.from_batches(
            batches, columns=columns, filter=filter, **options
        )

    # These would follow a pointer to a dataset in C++, which this class does not have.
    filter = get_fragments = join = join_asof = replace_schema = sort_by = unsupported
    _get_fragments = _scanner_options = unsupported
    partition_expression = None
