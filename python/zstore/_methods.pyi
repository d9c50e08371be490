# Written by `python/test --stubs`, from the requests in `jobs/`.

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Required, TypedDict, Unpack

from zstore._scan import Scan
from zstore._summary import Summary
from zstore._types import Duration, Path, Source, Time, Value

class LoadOptions(TypedDict, total=False):
    """The keywords of `load`."""

    date: Time | None
    """When the rows were true: 2024-05-11, today, now"""
    date_from_name: bool | None
    """Or date each file by the last date in its path"""
    time_column: str | None
    """Or date each row by this column"""
    incremental: str | None
    """The same, from the last load's latest time on"""
    lookback: Duration | None
    """Start this much earlier, such as 1h"""
    hard_deletes: bool | None
    """Then read all keys, and delete the others now"""
    snapshot: bool | None
    """The source is the whole table: delete other keys"""
    scope: str | Sequence[str] | Mapping[str, Value] | None
    """Or only of COL=VALUE, or each COL; may be several"""
    partial: bool | None
    """Missing columns and fields stay as they were"""
    unchanged: str | None
    """The text of a cell that stays as it was"""
    on_empty: Literal["fail", "keep", "clear"] | None
    """With no rows: fail (the default), keep or clear"""
    max_deletes: str | None
    """Refuse to delete more of the keys, such as 20%"""
    max_updates: str | None
    """Refuse to update more of them"""
    op_column: str | None
    """The column that marks deletes: d, delete or -D"""
    delete_value: str | Sequence[str] | None
    """The value that marks one instead; may be several"""
    sequence_column: str | Sequence[str] | None
    """For one key and time, the higher value wins"""
    on_duplicate: Literal["fail", "first", "last"] | None
    """Where no sequence decides: fail, first or last"""
    no_positions: bool | None
    """Order messages by time, and not by log position"""
    replace: bool | None
    """First withdraw the loads of that time, or range"""
    from_: Time | None
    """Withdraw the loads of this time and later"""
    to: Time | None
    """... up to, but without, this time"""
    format: Literal["table", "csv", "tsv", "json", "jsonl", "parquet", "arrow", "xlsx"] | None
    """table, csv, tsv, json, jsonl, parquet, arrow, xlsx"""
    load_id: str | None
    """Do nothing if the table has seen this token"""
    dry_run: bool | None
    """Print the summary, and commit nothing"""
    input_format: (
        Literal[
            "csv",
            "tsv",
            "json",
            "jsonl",
            "parquet",
            "arrow",
            "xlsx",
            "debezium",
            "canal",
            "maxwell",
        ]
        | None
    )
    """csv, tsv, json, jsonl, parquet, arrow, xlsx; to load a log: debezium, canal, maxwell"""
    delimiter: str | None
    """What is between cells, such as ; or \\t or \\x01"""
    no_quotes: bool | None
    """Cells are never quoted: read ' as text"""
    backslashes: Literal["escapes", "text"] | None
    """escapes, as in a database's dump, or text"""
    encoding: str | None
    """For text that is not UTF-8, such as gbk"""
    sheet: str | None
    """The sheet of a workbook that has several"""
    no_header: bool | None
    """There is no header: match columns by position"""
    skip_rows: int | None
    """The number of lines above the header"""
    totals_row: Literal["keep", "skip"] | None
    """keep or skip a last row that looks like totals"""
    date_format: str | Sequence[str] | None
    """Such as %d/%m/%Y, epoch-ms or epoch-days; may be several"""
    decimal_comma: bool | None
    """Read 1,5 as one and a half"""
    decimal_point: bool | None
    """Read 1.500 as one and a half, where in doubt"""
    rename: str | Sequence[str] | Mapping[str, str] | None
    """Read a column under another name; may be several"""
    exclude: str | Sequence[str] | None
    """Leave these columns out"""
    allow_missing: bool | None
    """Read missing columns as NULL"""
    allow_short_rows: bool | None
    """Read a row's missing last cells as NULL"""
    source_table: str | None
    """The table in a database or a log: NAME or SCHEMA.NAME"""
    source_query: str | None
    """The SELECT to run in a database instead"""
    from_table: str | None
    """Read a table of this store instead of files"""
    from_partition: str | Sequence[str] | Mapping[str, Value] | None
    """Only COL=VALUE, without that column; may be several"""
    sql: str | None
    """Or read this query's rows (cargo feature sql)"""
    add_columns: bool | None
    """Add unknown columns to the table"""
    where: str | None
    """Only the source's rows that meet a SQL condition"""
    null: str | Sequence[str] | None
    """The text of NULL, such as NA; may be several, and output takes the first [default:
    empty]"""
    rejects: Path | None
    """Write unfit rows to this file, and load the rest"""
    key: str | Sequence[str] | None
    """The columns that identify a row"""
    schema: str | Sequence[str] | Mapping[str, str] | None
    """Column types, as in id:int,price:decimal(12,2)"""
    time_zone: str | None
    """The zone of its times [default: the machine's for `now` or `today`, UTC for an
    offset]"""
    time_type: str | None
    """date or timestamp [default: as the first time]"""
    untracked: str | Sequence[str] | None
    """Columns that change in place, with no new version"""
    first_start: Time | None
    """Show each key's first version as starting then"""
    surrogate_key: str | None
    """Add a first column that numbers the versions"""
    shards: int | None
    """Keep the keys in this many shards, for a cluster"""
    start_column: str | None
    """The start column; valid_from in a new table"""
    end_column: str | None
    """The end column; valid_to in a new table"""
    open_end: str | None
    """An open end, such as 9999-12-31; '' is NULL"""
    inclusive_end: bool | None
    """An end is a version's last day or moment"""
    output: Path | None
    """Write a dry run's changes here, as diff does"""

class UnloadOptions(TypedDict, total=False):
    """The keywords of `unload`."""

    date: Time | None
    """The time to withdraw; a bare date means that whole day"""
    from_: Time | None
    """Withdraw the loads of this time and later"""
    to: Time | None
    """... up to, but without, this time"""
    max_deletes: str | None
    """Refuse to take away more of the current keys, such as 20%"""
    dry_run: bool | None
    """Print the summary, and commit nothing"""

class ImportOptions(TypedDict, total=False):
    """The keywords of `import_`."""

    date: Time | None
    """When the source was exported; earlier loads then cannot change that state"""
    repair: bool | None
    """Cut overlapped rows short, and drop those that end before they start"""
    input_format: (
        Literal[
            "csv",
            "tsv",
            "json",
            "jsonl",
            "parquet",
            "arrow",
            "xlsx",
            "debezium",
            "canal",
            "maxwell",
        ]
        | None
    )
    """csv, tsv, json, jsonl, parquet, arrow, xlsx; to load a log: debezium, canal, maxwell"""
    delimiter: str | None
    """What is between cells, such as ; or \\t or \\x01"""
    no_quotes: bool | None
    """Cells are never quoted: read ' as text"""
    backslashes: Literal["escapes", "text"] | None
    """escapes, as in a database's dump, or text"""
    encoding: str | None
    """For text that is not UTF-8, such as gbk"""
    sheet: str | None
    """The sheet of a workbook that has several"""
    no_header: bool | None
    """There is no header: match columns by position"""
    skip_rows: int | None
    """The number of lines above the header"""
    totals_row: Literal["keep", "skip"] | None
    """keep or skip a last row that looks like totals"""
    date_format: str | Sequence[str] | None
    """Such as %d/%m/%Y, epoch-ms or epoch-days; may be several"""
    decimal_comma: bool | None
    """Read 1,5 as one and a half"""
    decimal_point: bool | None
    """Read 1.500 as one and a half, where in doubt"""
    rename: str | Sequence[str] | Mapping[str, str] | None
    """Read a column under another name; may be several"""
    exclude: str | Sequence[str] | None
    """Leave these columns out"""
    allow_missing: bool | None
    """Read missing columns as NULL"""
    allow_short_rows: bool | None
    """Read a row's missing last cells as NULL"""
    source_table: str | None
    """The table in a database or a log: NAME or SCHEMA.NAME"""
    source_query: str | None
    """The SELECT to run in a database instead"""
    from_table: str | None
    """Read a table of this store instead of files"""
    from_partition: str | Sequence[str] | Mapping[str, Value] | None
    """Only COL=VALUE, without that column; may be several"""
    sql: str | None
    """Or read this query's rows (cargo feature sql)"""
    add_columns: bool | None
    """Add unknown columns to the table"""
    where: str | None
    """Only the source's rows that meet a SQL condition"""
    null: str | Sequence[str] | None
    """The text of NULL, such as NA; may be several, and output takes the first [default:
    empty]"""
    key: str | Sequence[str] | None
    """The columns that identify a row"""
    schema: str | Sequence[str] | Mapping[str, str] | None
    """Column types, as in id:int,price:decimal(12,2)"""
    time_zone: str | None
    """The zone of its times [default: the machine's for `now` or `today`, UTC for an
    offset]"""
    time_type: str | None
    """date or timestamp [default: as the first time]"""
    untracked: str | Sequence[str] | None
    """Columns that change in place, with no new version"""
    first_start: Time | None
    """Show each key's first version as starting then"""
    surrogate_key: str | None
    """Add a first column that numbers the versions"""
    shards: int | None
    """Keep the keys in this many shards, for a cluster"""
    start_column: str | None
    """The start column; valid_from in a new table"""
    end_column: str | None
    """The end column; valid_to in a new table"""
    open_end: str | None
    """An open end, such as 9999-12-31; '' is NULL"""
    inclusive_end: bool | None
    """An end is a version's last day or moment"""

class OverwriteOptions(TypedDict, total=False):
    """The keywords of `overwrite`."""

    on_empty: Literal["fail", "keep", "clear"] | None
    """For an input with no rows: keep or clear the partitions that match, or fail"""
    prune: bool | None
    """Also drop the partitions that are not in the input, within `partition` and `where`"""
    partition: str | Sequence[str] | Mapping[str, Value] | None
    """COL=VALUE (\\N is NULL), or COL alone to take it from the rows; may be several"""
    load_id: str | None
    """Do nothing if the table has seen this token"""
    dry_run: bool | None
    """Print the summary, and commit nothing"""
    input_format: (
        Literal[
            "csv",
            "tsv",
            "json",
            "jsonl",
            "parquet",
            "arrow",
            "xlsx",
            "debezium",
            "canal",
            "maxwell",
        ]
        | None
    )
    """csv, tsv, json, jsonl, parquet, arrow, xlsx; to load a log: debezium, canal, maxwell"""
    delimiter: str | None
    """What is between cells, such as ; or \\t or \\x01"""
    no_quotes: bool | None
    """Cells are never quoted: read ' as text"""
    backslashes: Literal["escapes", "text"] | None
    """escapes, as in a database's dump, or text"""
    encoding: str | None
    """For text that is not UTF-8, such as gbk"""
    sheet: str | None
    """The sheet of a workbook that has several"""
    no_header: bool | None
    """There is no header: match columns by position"""
    skip_rows: int | None
    """The number of lines above the header"""
    totals_row: Literal["keep", "skip"] | None
    """keep or skip a last row that looks like totals"""
    date_format: str | Sequence[str] | None
    """Such as %d/%m/%Y, epoch-ms or epoch-days; may be several"""
    decimal_comma: bool | None
    """Read 1,5 as one and a half"""
    decimal_point: bool | None
    """Read 1.500 as one and a half, where in doubt"""
    rename: str | Sequence[str] | Mapping[str, str] | None
    """Read a column under another name; may be several"""
    exclude: str | Sequence[str] | None
    """Leave these columns out"""
    allow_missing: bool | None
    """Read missing columns as NULL"""
    allow_short_rows: bool | None
    """Read a row's missing last cells as NULL"""
    source_table: str | None
    """The table in a database or a log: NAME or SCHEMA.NAME"""
    source_query: str | None
    """The SELECT to run in a database instead"""
    from_table: str | None
    """Read a table of this store instead of files"""
    from_partition: str | Sequence[str] | Mapping[str, Value] | None
    """Only COL=VALUE, without that column; may be several"""
    sql: str | None
    """Or read this query's rows (cargo feature sql)"""
    add_columns: bool | None
    """Add unknown columns to the table"""
    where: str | None
    """Only the source's rows that meet a SQL condition"""
    null: str | Sequence[str] | None
    """The text of NULL, such as NA; may be several, and output takes the first [default:
    empty]"""
    rejects: Path | None
    """Write unfit rows to this file, and load the rest"""
    partition_by: str | Sequence[str] | None
    """The columns that split the rows into partitions"""
    series_time: str | None
    """Each reading's time, so that gaps can be filled"""
    series: str | Sequence[str] | None
    """The columns that identify a sensor"""
    day_column: str | None
    """Each reading's day, derived if the input lacks it"""
    schema: str | Sequence[str] | Mapping[str, str] | None
    """Column types, as in id:int,price:decimal(12,2)"""
    time_zone: str | None
    """The zone of its times [default: the machine's for `now` or `today`, UTC for an
    offset]"""

class AppendOptions(TypedDict, total=False):
    """The keywords of `append`."""

    partition: str | Sequence[str] | Mapping[str, Value] | None
    """COL=VALUE (\\N is NULL), or COL alone to take it from the rows; may be several"""
    load_id: str | None
    """Do nothing if the table has seen this token"""
    dry_run: bool | None
    """Print the summary, and commit nothing"""
    input_format: (
        Literal[
            "csv",
            "tsv",
            "json",
            "jsonl",
            "parquet",
            "arrow",
            "xlsx",
            "debezium",
            "canal",
            "maxwell",
        ]
        | None
    )
    """csv, tsv, json, jsonl, parquet, arrow, xlsx; to load a log: debezium, canal, maxwell"""
    delimiter: str | None
    """What is between cells, such as ; or \\t or \\x01"""
    no_quotes: bool | None
    """Cells are never quoted: read ' as text"""
    backslashes: Literal["escapes", "text"] | None
    """escapes, as in a database's dump, or text"""
    encoding: str | None
    """For text that is not UTF-8, such as gbk"""
    sheet: str | None
    """The sheet of a workbook that has several"""
    no_header: bool | None
    """There is no header: match columns by position"""
    skip_rows: int | None
    """The number of lines above the header"""
    totals_row: Literal["keep", "skip"] | None
    """keep or skip a last row that looks like totals"""
    date_format: str | Sequence[str] | None
    """Such as %d/%m/%Y, epoch-ms or epoch-days; may be several"""
    decimal_comma: bool | None
    """Read 1,5 as one and a half"""
    decimal_point: bool | None
    """Read 1.500 as one and a half, where in doubt"""
    rename: str | Sequence[str] | Mapping[str, str] | None
    """Read a column under another name; may be several"""
    exclude: str | Sequence[str] | None
    """Leave these columns out"""
    allow_missing: bool | None
    """Read missing columns as NULL"""
    allow_short_rows: bool | None
    """Read a row's missing last cells as NULL"""
    source_table: str | None
    """The table in a database or a log: NAME or SCHEMA.NAME"""
    source_query: str | None
    """The SELECT to run in a database instead"""
    from_table: str | None
    """Read a table of this store instead of files"""
    from_partition: str | Sequence[str] | Mapping[str, Value] | None
    """Only COL=VALUE, without that column; may be several"""
    sql: str | None
    """Or read this query's rows (cargo feature sql)"""
    add_columns: bool | None
    """Add unknown columns to the table"""
    where: str | None
    """Only the source's rows that meet a SQL condition"""
    null: str | Sequence[str] | None
    """The text of NULL, such as NA; may be several, and output takes the first [default:
    empty]"""
    rejects: Path | None
    """Write unfit rows to this file, and load the rest"""
    partition_by: str | Sequence[str] | None
    """The columns that split the rows into partitions"""
    series_time: str | None
    """Each reading's time, so that gaps can be filled"""
    series: str | Sequence[str] | None
    """The columns that identify a sensor"""
    day_column: str | None
    """Each reading's day, derived if the input lacks it"""
    schema: str | Sequence[str] | Mapping[str, str] | None
    """Column types, as in id:int,price:decimal(12,2)"""
    time_zone: str | None
    """The zone of its times [default: the machine's for `now` or `today`, UTC for an
    offset]"""

class CreateOptions(TypedDict, total=False):
    """The keywords of `create`."""

    max_deletes: str | None
    """Refuse any load that deletes more of the keys than this, such as 20%"""
    max_updates: str | None
    """Refuse any load that updates more of them than this"""
    key: str | Sequence[str] | None
    """The columns that identify a row"""
    time_zone: str | None
    """The zone of its times [default: the machine's for `now` or `today`, UTC for an
    offset]"""
    untracked: str | Sequence[str] | None
    """Columns that change in place, with no new version"""
    first_start: Time | None
    """Show each key's first version as starting then"""
    surrogate_key: str | None
    """Add a first column that numbers the versions"""
    shards: int | None
    """Keep the keys in this many shards, for a cluster"""
    start_column: str | None
    """The start column; valid_from in a new table"""
    end_column: str | None
    """The end column; valid_to in a new table"""
    open_end: str | None
    """An open end, such as 9999-12-31; '' is NULL"""
    inclusive_end: bool | None
    """An end is a version's last day or moment"""
    partition_by: str | Sequence[str] | None
    """The columns that split the rows into partitions"""
    series_time: str | None
    """Each reading's time, so that gaps can be filled"""
    series: str | Sequence[str] | None
    """The columns that identify a sensor"""
    day_column: str | None
    """Each reading's day, derived if the input lacks it"""
    schema: Required[str | Sequence[str] | Mapping[str, str]]
    """Column types, as in id:int,price:decimal(12,2)"""
    time_type: str | None
    """date (default) or timestamp"""

class AlterOptions(TypedDict, total=False):
    """The keywords of `alter`."""

    drop: str | Sequence[str] | None
    """Drop columns and their history; needs `yes`"""
    rename: str | Sequence[str] | Mapping[str, str] | None
    """Rename a column"""
    type: str | Sequence[str] | Mapping[str, str] | None
    """Widen a column, where no value loses anything"""
    add: str | Sequence[str] | Mapping[str, str] | None
    """Add a column, which is NULL in older rows"""
    default: Value | Sequence[Value] | None
    """Write this into the older rows instead; one for each added column, and \\N is NULL"""
    untracked: str | Sequence[str] | None
    """Keep only the latest values of these columns too; needs `yes`"""
    max_deletes: str | None
    """Refuse any load that deletes more of the keys than this, such as 20%"""
    max_updates: str | None
    """Refuse any load that updates more of them than this"""
    shards: int | None
    """Rewrite the table into this many shards"""
    time_zone: str | None
    """Give the table its zone, and hold its own times as instants"""
    rename_to: str | None
    """Give the table another name"""
    yes: bool | None
    """Agree to lose history"""
    start_column: str | None
    """The start column; valid_from in a new table"""
    end_column: str | None
    """The end column; valid_to in a new table"""
    open_end: str | None
    """An open end, such as 9999-12-31; '' is NULL"""
    inclusive_end: bool | None
    """An end is a version's last day or moment"""

class TruncateOptions(TypedDict, total=False):
    """The keywords of `truncate`."""

    where: str | None
    """Only the partitions whose values meet a SQL condition, such as 'day < '2024-05-01''"""
    partition: str | Sequence[str] | Mapping[str, Value] | None
    """Only the partitions with this value; \\N is NULL; may be several"""
    dry_run: bool | None
    """Print the summary, and commit nothing"""

class DropOptions(TypedDict, total=False):
    """The keywords of `drop`."""

    where: str | None
    """Only the partitions whose values meet a SQL condition, such as 'day < '2024-05-01''"""
    partition: str | Sequence[str] | Mapping[str, Value] | None
    """Only the partitions with this value; \\N is NULL; may be several"""
    dry_run: bool | None
    """Print the summary, and commit nothing"""

class FillOptions(TypedDict, total=False):
    """The keywords of `fill`."""

    every: Duration | None
    """The time between readings, such as 5m"""
    every_column: str | None
    """Read each series' step, in seconds, from this column of its newest reading"""
    from_: Time | None
    """Only slots that start at this time or later"""
    to: Time | None
    """Only slots that start before this time"""
    include_idle: bool | None
    """Also fill the days on which a series has no reading"""
    method: Literal["lag", "previous", "linear"] | None
    """Copy from a lag earlier (lag), from the row before (previous), or interpolate
    (linear) [default: lag]"""
    lag: Duration | Sequence[Duration] | None
    """How far back the lag method looks, each in turn [default: 7d]"""
    chain: bool | None
    """Also copy from filled rows"""
    max_gap: int | None
    """Leave runs of more than this many slots between real rows"""
    new_id: str | None
    """Give each filled row a new UUID in this column"""
    dry_run: bool | None
    """Print the summary, and commit nothing"""

class RestoreOptions(TypedDict, total=False):
    """The keywords of `restore`."""

    to_commit: Required[int]
    """The commit, as `zstore log` lists it"""

class ExpireOptions(TypedDict, total=False):
    """The keywords of `expire`."""

    before: Required[Time]
    """Remove the versions that ended at or before this time"""
    dry_run: bool | None
    """Print the summary, and commit nothing"""

class CompactOptions(TypedDict, total=False):
    """The keywords of `compact`."""

class AsOfOptions(TypedDict, total=False):
    """The keywords of `as_of`."""

    intervals: bool | None
    """Add each version's start and end"""
    columns: str | Sequence[str] | None
    """Only these columns, in this order"""
    where: str | None
    """Only the rows that meet a SQL condition, such as 'age >= 18 AND city = 'Oslo''"""
    limit: int | None
    """At most this many rows"""
    unordered: bool | None
    """Allow the rows in any order, which is faster"""
    at_commit: int | None
    """Read the store as it was at this commit"""
    known_at: Time | None
    """Read what the store knew at this time, in the machine's zone unless it has an offset"""
    start_column: str | None
    """The start column; valid_from in a new table"""
    end_column: str | None
    """The end column; valid_to in a new table"""
    open_end: str | None
    """An open end, such as 9999-12-31; '' is NULL"""
    inclusive_end: bool | None
    """An end is a version's last day or moment"""

class QueryOptions(TypedDict, total=False):
    """The keywords of `query`."""

    current: bool | None
    """Only the versions that are still open"""
    from_: Time | None
    """Only versions that were valid at this time or later"""
    to: Time | None
    """Only versions that were valid before this time"""
    coalesce: bool | None
    """Merge neighbouring versions that are equal in `columns`"""
    partition: str | Sequence[str] | Mapping[str, Value] | None
    """Only the partitions with this value; \\N is NULL; may be several"""
    columns: str | Sequence[str] | None
    """Only these columns, in this order"""
    where: str | None
    """Only the rows that meet a SQL condition, such as 'age >= 18 AND city = 'Oslo''"""
    limit: int | None
    """At most this many rows"""
    unordered: bool | None
    """Allow the rows in any order, which is faster"""
    at_commit: int | None
    """Read the store as it was at this commit"""
    known_at: Time | None
    """Read what the store knew at this time, in the machine's zone unless it has an offset"""
    start_column: str | None
    """The start column; valid_from in a new table"""
    end_column: str | None
    """The end column; valid_to in a new table"""
    open_end: str | None
    """An open end, such as 9999-12-31; '' is NULL"""
    inclusive_end: bool | None
    """An end is a version's last day or moment"""

class HistoryOptions(TypedDict, total=False):
    """The keywords of `history`."""

    columns: str | Sequence[str] | None
    """Only these columns, in this order"""
    where: str | None
    """Only the rows that meet a SQL condition, such as 'age >= 18 AND city = 'Oslo''"""
    limit: int | None
    """At most this many rows"""
    unordered: bool | None
    """Allow the rows in any order, which is faster"""
    at_commit: int | None
    """Read the store as it was at this commit"""
    known_at: Time | None
    """Read what the store knew at this time, in the machine's zone unless it has an offset"""
    start_column: str | None
    """The start column; valid_from in a new table"""
    end_column: str | None
    """The end column; valid_to in a new table"""
    open_end: str | None
    """An open end, such as 9999-12-31; '' is NULL"""
    inclusive_end: bool | None
    """An end is a version's last day or moment"""

class DiffOptions(TypedDict, total=False):
    """The keywords of `diff`."""

    old: bool | None
    """Add old_COL for each column outside the key; a terminal shows OLD → NEW"""
    columns: str | Sequence[str] | None
    """Only these columns, in this order"""
    where: str | None
    """Only the rows that meet a SQL condition, such as 'age >= 18 AND city = 'Oslo''"""
    limit: int | None
    """At most this many rows"""
    unordered: bool | None
    """Allow the rows in any order, which is faster"""
    at_commit: int | None
    """Read the store as it was at this commit"""
    known_at: Time | None
    """Read what the store knew at this time, in the machine's zone unless it has an offset"""
    start_column: str | None
    """The start column; valid_from in a new table"""
    end_column: str | None
    """The end column; valid_to in a new table"""
    open_end: str | None
    """An open end, such as 9999-12-31; '' is NULL"""
    inclusive_end: bool | None
    """An end is a version's last day or moment"""

class TransitionsOptions(TypedDict, total=False):
    """The keywords of `transitions`."""

    from_: Time | None
    """Only changes at this time or later"""
    to: Time | None
    """Only changes before this time"""
    columns: str | Sequence[str] | None
    """Only these columns, in this order"""
    where: str | None
    """Only the rows that meet a SQL condition, such as 'age >= 18 AND city = 'Oslo''"""
    limit: int | None
    """At most this many rows"""
    unordered: bool | None
    """Allow the rows in any order, which is faster"""
    at_commit: int | None
    """Read the store as it was at this commit"""
    known_at: Time | None
    """Read what the store knew at this time, in the machine's zone unless it has an offset"""
    start_column: str | None
    """The start column; valid_from in a new table"""
    end_column: str | None
    """The end column; valid_to in a new table"""
    open_end: str | None
    """An open end, such as 9999-12-31; '' is NULL"""
    inclusive_end: bool | None
    """An end is a version's last day or moment"""

class JoinHistoryOptions(TypedDict, total=False):
    """The keywords of `join_history`."""

    on: str | Sequence[str] | None
    """The columns that hold the other table's key [default: named as that key]"""
    inner: bool | None
    """Only the times at which both tables have a version"""
    from_: Time | None
    """Only rows that were valid at this time or later"""
    to: Time | None
    """Only rows that were valid before this time"""
    columns: str | Sequence[str] | None
    """Only these columns, in this order"""
    where: str | None
    """Only the rows that meet a SQL condition, such as 'age >= 18 AND city = 'Oslo''"""
    limit: int | None
    """At most this many rows"""
    unordered: bool | None
    """Allow the rows in any order, which is faster"""
    at_commit: int | None
    """Read the store as it was at this commit"""
    known_at: Time | None
    """Read what the store knew at this time, in the machine's zone unless it has an offset"""
    start_column: str | None
    """The start column; valid_from in a new table"""
    end_column: str | None
    """The end column; valid_to in a new table"""
    open_end: str | None
    """An open end, such as 9999-12-31; '' is NULL"""
    inclusive_end: bool | None
    """An end is a version's last day or moment"""

class JoinOptions(TypedDict, total=False):
    """The keywords of `join`."""

    time_column: Required[str]
    """The source's column of times"""
    on: str | Sequence[str] | None
    """The source's key columns [default: named as the table's]"""
    columns: str | Sequence[str] | None
    """Only these columns, in this order"""
    where: str | None
    """Only the rows that meet a SQL condition, such as 'age >= 18 AND city = 'Oslo''"""
    limit: int | None
    """At most this many rows"""
    unordered: bool | None
    """Allow the rows in any order, which is faster"""
    at_commit: int | None
    """Read the store as it was at this commit"""
    known_at: Time | None
    """Read what the store knew at this time, in the machine's zone unless it has an offset"""
    start_column: str | None
    """The start column; valid_from in a new table"""
    end_column: str | None
    """The end column; valid_to in a new table"""
    open_end: str | None
    """An open end, such as 9999-12-31; '' is NULL"""
    inclusive_end: bool | None
    """An end is a version's last day or moment"""
    null: str | Sequence[str] | None
    """The text of NULL, such as NA; may be several, and output takes the first [default:
    empty]"""
    input_format: (
        Literal[
            "csv",
            "tsv",
            "json",
            "jsonl",
            "parquet",
            "arrow",
            "xlsx",
            "debezium",
            "canal",
            "maxwell",
        ]
        | None
    )
    """csv, tsv, json, jsonl, parquet, arrow, xlsx; to load a log: debezium, canal, maxwell"""
    delimiter: str | None
    """What is between cells, such as ; or \\t or \\x01"""
    no_quotes: bool | None
    """Cells are never quoted: read ' as text"""
    backslashes: Literal["escapes", "text"] | None
    """escapes, as in a database's dump, or text"""
    encoding: str | None
    """For text that is not UTF-8, such as gbk"""
    sheet: str | None
    """The sheet of a workbook that has several"""
    no_header: bool | None
    """There is no header: match columns by position"""
    skip_rows: int | None
    """The number of lines above the header"""
    totals_row: Literal["keep", "skip"] | None
    """keep or skip a last row that looks like totals"""
    date_format: str | Sequence[str] | None
    """Such as %d/%m/%Y, epoch-ms or epoch-days; may be several"""
    decimal_comma: bool | None
    """Read 1,5 as one and a half"""
    decimal_point: bool | None
    """Read 1.500 as one and a half, where in doubt"""
    rename: str | Sequence[str] | Mapping[str, str] | None
    """Read a column under another name; may be several"""
    exclude: str | Sequence[str] | None
    """Leave these columns out"""
    allow_missing: bool | None
    """Read missing columns as NULL"""
    allow_short_rows: bool | None
    """Read a row's missing last cells as NULL"""
    source_table: str | None
    """The table in a database or a log: NAME or SCHEMA.NAME"""
    source_query: str | None
    """The SELECT to run in a database instead"""
    from_table: str | None
    """Read a table of this store instead of files"""
    from_partition: str | Sequence[str] | Mapping[str, Value] | None
    """Only COL=VALUE, without that column; may be several"""

class SqlOptions(TypedDict, total=False):
    """The keywords of `sql`."""

    on_empty: Literal["fail", "keep", "clear"] | None
    """For an INSERT OVERWRITE with no rows: keep or clear the partitions that match, or
    fail"""
    at_commit: int | None
    """Read the store as it was at this commit"""
    known_at: Time | None
    """Read what the store knew at this time, in the machine's zone unless it has an offset"""

class ChangesOptions(TypedDict, total=False):
    """The keywords of `changes`."""

    since_commit: Required[int]
    """The commit to compare with; since 0, everything is an insert"""
    columns: str | Sequence[str] | None
    """Only these columns, in this order"""
    where: str | None
    """Only the rows that meet a SQL condition, such as 'age >= 18 AND city = 'Oslo''"""
    limit: int | None
    """At most this many rows"""
    unordered: bool | None
    """Allow the rows in any order, which is faster"""
    at_commit: int | None
    """Read the store as it was at this commit"""
    known_at: Time | None
    """Read what the store knew at this time, in the machine's zone unless it has an offset"""
    start_column: str | None
    """The start column; valid_from in a new table"""
    end_column: str | None
    """The end column; valid_to in a new table"""
    open_end: str | None
    """An open end, such as 9999-12-31; '' is NULL"""
    inclusive_end: bool | None
    """An end is a version's last day or moment"""

class MirrorOptions(TypedDict, total=False):
    """The keywords of `mirror`."""

    target_table: str | None
    """The database's table: NAME or SCHEMA.NAME [default: the table's name]"""
    deletion_vectors: bool | None
    """In Delta Lake, mark the rows that go instead of rewriting their files; fewer readers
    know this"""
    keep: Duration | None
    """In Delta Lake, keep replaced files this long for their readers [default: 7d]"""

class PartitionsOptions(TypedDict, total=False):
    """The keywords of `partitions`."""

    at_commit: int | None
    """Read the store as it was at this commit"""
    known_at: Time | None
    """Read what the store knew at this time, in the machine's zone unless it has an offset"""

class GapsOptions(TypedDict, total=False):
    """The keywords of `gaps`."""

    at_commit: int | None
    """Read the store as it was at this commit"""
    known_at: Time | None
    """Read what the store knew at this time, in the machine's zone unless it has an offset"""
    every: Duration | None
    """The time between readings, such as 5m"""
    every_column: str | None
    """Read each series' step, in seconds, from this column of its newest reading"""
    from_: Time | None
    """Only slots that start at this time or later"""
    to: Time | None
    """Only slots that start before this time"""

class ExportOptions(TypedDict, total=False):
    """The keywords of `export`."""

    partition_by: str | Sequence[str] | None
    """Make COL=VALUE folders for these columns, or none for '' [default: the table's
    partition columns]"""
    for_hive: bool | None
    """Write timestamps as INT96, which Hive needs and other programs may misread"""
    columns: str | Sequence[str] | None
    """Only these columns, in this order"""
    where: str | None
    """Only the rows that meet a SQL condition, such as 'age >= 18 AND city = 'Oslo''"""
    limit: int | None
    """At most this many rows"""
    unordered: bool | None
    """Allow the rows in any order, which is faster"""
    at_commit: int | None
    """Read the store as it was at this commit"""
    known_at: Time | None
    """Read what the store knew at this time, in the machine's zone unless it has an offset"""
    start_column: str | None
    """The start column; valid_from in a new table"""
    end_column: str | None
    """The end column; valid_to in a new table"""
    open_end: str | None
    """An open end, such as 9999-12-31; '' is NULL"""
    inclusive_end: bool | None
    """An end is a version's last day or moment"""

class ScriptOptions(TypedDict, total=False):
    """The keywords of `script`."""

    dialect: Required[Literal["spark", "mysql"]]
    """The engine; mysql is also for MariaDB"""
    snapshot: bool | None
    """Each day's input is the whole table, so the keys that it lacks are deleted"""
    name: str | None
    """The table's name on the engine [default: TABLE]"""
    start_column: str | None
    """The start column; valid_from in a new table"""
    end_column: str | None
    """The end column; valid_to in a new table"""
    open_end: str | None
    """An open end, such as 9999-12-31; '' is NULL"""
    inclusive_end: bool | None
    """An end is a version's last day or moment"""

class TablesOptions(TypedDict, total=False):
    """The keywords of `tables`."""

    at_commit: int | None
    """Read the store as it was at this commit"""
    known_at: Time | None
    """Read what the store knew at this time, in the machine's zone unless it has an offset"""

class DescribeOptions(TypedDict, total=False):
    """The keywords of `describe`."""

    at_commit: int | None
    """Read the store as it was at this commit"""
    known_at: Time | None
    """Read what the store knew at this time, in the machine's zone unless it has an offset"""

class LogOptions(TypedDict, total=False):
    """The keywords of `log`."""

    limit: int | None
    """Only the newest N commits"""

class SyncOptions(TypedDict, total=False):
    """The keywords of `sync`."""

    config: Path | None
    """A TOML file of settings, which the flags override"""
    tables: str | Sequence[str] | None
    """Only these tables or views"""
    dry_run: bool | None
    """Print each table's counts and schema changes, and commit nothing"""
    password_env: str | None
    """The environment variable that has its password [default: MYSQL_PWD or PGPASSWORD]"""
    exclude_tables: str | Sequence[str] | None
    """Leave these tables out"""
    date: Time | None
    """When the rows were true [default: now]"""
    time_zone: str | None
    """The zone of the tables' times [default: the machine's for `now` or `today`]"""
    on_empty: Literal["fail", "keep", "clear"] | None
    """With no rows: fail (the default), keep or clear"""
    max_deletes: str | None
    """Refuse to delete more of the keys, such as 20%"""
    max_updates: str | None
    """Refuse to update more of them"""
    allow_missing: bool | None
    """Read the columns that the source has lost as NULL"""

class StatusOptions(TypedDict, total=False):
    """The keywords of `status`."""

    max_age: Duration | None
    """Exit with 1 if a table has had no load for longer, such as 26h"""
    keep: Duration | None
    """Count the bytes that a vacuum with this `keep` would free [default: 30d]"""

class StageListOptions(TypedDict, total=False):
    """The keywords of `stage_list`."""

class StagePublishOptions(TypedDict, total=False):
    """The keywords of `stage_publish`."""

class StageDiscardOptions(TypedDict, total=False):
    """The keywords of `stage_discard`."""

class InboxPutOptions(TypedDict, total=False):
    """The keywords of `inbox_put`."""

    date: Required[Time]
    """When the row became true"""

class InboxDeleteOptions(TypedDict, total=False):
    """The keywords of `inbox_delete`."""

    date: Required[Time]
    """When the key went"""

class InboxShowOptions(TypedDict, total=False):
    """The keywords of `inbox_show`."""

class InboxApplyOptions(TypedDict, total=False):
    """The keywords of `inbox_apply`."""

class InboxDiscardOptions(TypedDict, total=False):
    """The keywords of `inbox_discard`."""

    yes: bool | None
    """Agree to lose them"""

class EraseOptions(TypedDict, total=False):
    """The keywords of `erase`."""

    keys: Path | None
    """Every key in this file, or - for standard input, which names the key's columns"""
    no_header: bool | None
    """That file has no header: its columns are the key's, in order"""
    where: str | None
    """The rows of a partitioned table that meet a SQL condition"""
    exact: bool | None
    """Take keys as they are written, so that 007 is not the integer 7"""
    yes: bool | None
    """Agree to lose their history"""

class VacuumOptions(TypedDict, total=False):
    """The keywords of `vacuum`."""

    keep: Duration | None
    """Keep the commits of this long, and always the newest [default: 30d]"""
    dry_run: bool | None
    """Say what would go, and remove nothing"""

class VerifyOptions(TypedDict, total=False):
    """The keywords of `verify`."""

class BackupOptions(TypedDict, total=False):
    """The keywords of `backup`."""

class SalvageOptions(TypedDict, total=False):
    """The keywords of `salvage`."""

class StoreMethods:
    def load(
        self,
        table: str,
        sources: Source | None = None,
        *,
        stage: str | None = None,
        **options: Unpack[LoadOptions],
    ) -> Summary:
        """Load a day's rows, a snapshot or a change log, in any order."""
    def unload(
        self, table: str, *, stage: str | None = None, **options: Unpack[UnloadOptions]
    ) -> Summary:
        """Withdraw what was loaded for a time or a range."""
    def import_(
        self,
        table: str,
        sources: Source | None = None,
        *,
        stage: str | None = None,
        **options: Unpack[ImportOptions],
    ) -> Summary:
        """Adopt an existing zipper table, with its spelling."""
    def overwrite(
        self,
        table: str,
        sources: Source | None = None,
        *,
        stage: str | None = None,
        **options: Unpack[OverwriteOptions],
    ) -> Summary:
        """Replace partitions with an input's rows, in one atomic swap."""
    def append(
        self,
        table: str,
        sources: Source | None = None,
        *,
        stage: str | None = None,
        **options: Unpack[AppendOptions],
    ) -> Summary:
        """Add rows to a partitioned table."""
    def create(
        self, table: str, *, stage: str | None = None, **options: Unpack[CreateOptions]
    ) -> Summary:
        """Create an empty history table (with `key`) or partitioned table."""
    def alter(
        self, table: str, *, stage: str | None = None, **options: Unpack[AlterOptions]
    ) -> Summary:
        """Change a table's columns, options or name."""
    def truncate(
        self, table: str, *, stage: str | None = None, **options: Unpack[TruncateOptions]
    ) -> Summary:
        """Empty a table, or some of its partitions."""
    def drop(
        self, table: str, *, stage: str | None = None, **options: Unpack[DropOptions]
    ) -> Summary:
        """Remove a table, or some of its partitions."""
    def fill(
        self, table: str, *, stage: str | None = None, **options: Unpack[FillOptions]
    ) -> Summary:
        """Fill the gaps of a series table, by default from a week earlier."""
    def restore(
        self,
        table: str | None = None,
        *,
        stage: str | None = None,
        **options: Unpack[RestoreOptions],
    ) -> Summary:
        """Make a table, or the store, what it was at an earlier commit."""
    def expire(
        self, table: str, *, stage: str | None = None, **options: Unpack[ExpireOptions]
    ) -> Summary:
        """Remove the versions that ended long ago."""
    def compact(
        self,
        table: str | None = None,
        *,
        stage: str | None = None,
        **options: Unpack[CompactOptions],
    ) -> Summary:
        """Merge a table's files, to make it smaller and faster."""
    def as_of(
        self, table: str, time: Time, *, stage: str | None = None, **options: Unpack[AsOfOptions]
    ) -> Scan:
        """Get a table as it stood at a time."""
    def query(
        self, table: str, *, stage: str | None = None, **options: Unpack[QueryOptions]
    ) -> Scan:
        """Get a table's rows, or every version of a history table."""
    def history(
        self,
        table: str,
        key: Value | Sequence[Value],
        *,
        stage: str | None = None,
        **options: Unpack[HistoryOptions],
    ) -> Scan:
        """Get one key's versions."""
    def diff(
        self,
        table: str,
        from_: Time,
        to: Time,
        *,
        stage: str | None = None,
        **options: Unpack[DiffOptions],
    ) -> Scan:
        """Get the net inserts, updates and deletes between two times."""
    def transitions(
        self,
        table: str,
        of: str | Sequence[str],
        *,
        stage: str | None = None,
        **options: Unpack[TransitionsOptions],
    ) -> Scan:
        """Get each change of a column, with its old and new value."""
    def join_history(
        self,
        table: str,
        other: str,
        *,
        stage: str | None = None,
        **options: Unpack[JoinHistoryOptions],
    ) -> Scan:
        """Join two history tables on their intervals."""
    def join(
        self,
        table: str,
        sources: Source | None = None,
        *,
        stage: str | None = None,
        **options: Unpack[JoinOptions],
    ) -> Scan:
        """Give each row of a file the version that was valid at its time."""
    def sql(
        self, statement: str, *, stage: str | None = None, **options: Unpack[SqlOptions]
    ) -> Scan | Summary:
        """Run a SQL query, INSERT INTO or INSERT OVERWRITE."""
    def changes(
        self, table: str, *, stage: str | None = None, **options: Unpack[ChangesOptions]
    ) -> Scan:
        """Get the versions or partitions that differ between two commits."""
    def mirror(
        self, table: str, target: str, *, stage: str | None = None, **options: Unpack[MirrorOptions]
    ) -> Summary:
        """Make a table in a database or in Delta Lake equal to a table."""
    def partitions(
        self, table: str, *, stage: str | None = None, **options: Unpack[PartitionsOptions]
    ) -> Scan:
        """List a table's partitions, with size and last commit."""
    def gaps(self, table: str, *, stage: str | None = None, **options: Unpack[GapsOptions]) -> Scan:
        """List the runs of missing slots in a series table."""
    def export(
        self,
        table: str,
        folder: Path,
        *,
        stage: str | None = None,
        **options: Unpack[ExportOptions],
    ) -> Summary:
        """Write a table as Hive-style Parquet folders."""
    def script(
        self, table: str, *, stage: str | None = None, **options: Unpack[ScriptOptions]
    ) -> str:
        """Get the DDL and the daily job that keep a history table on Spark or MySQL."""
    def tables(self, *, stage: str | None = None, **options: Unpack[TablesOptions]) -> Scan:
        """List the tables."""
    def describe(
        self, table: str, *, stage: str | None = None, **options: Unpack[DescribeOptions]
    ) -> dict[str, Any]:
        """Show a table's columns, options, size, loaded dates and holes."""
    def log(
        self, table: str | None = None, *, stage: str | None = None, **options: Unpack[LogOptions]
    ) -> Scan:
        """List the commits, newest first, with a row for each table."""
    def sync(
        self, source: str | None = None, *, stage: str | None = None, **options: Unpack[SyncOptions]
    ) -> Summary:
        """Load every table of a database, as it is at one moment, in one commit."""
    def status(
        self,
        tables: str | Sequence[str] | None = None,
        *,
        stage: str | None = None,
        **options: Unpack[StatusOptions],
    ) -> Scan:
        """Show when each table was last loaded, and fail if one is stale."""
    def stage_list(self, *, stage: str | None = None, **options: Unpack[StageListOptions]) -> Scan:
        """List the stages, with the tables that each wrote."""
    def stage_publish(
        self, name: str, *, stage: str | None = None, **options: Unpack[StagePublishOptions]
    ) -> Summary:
        """Make a stage one commit, unless a table that it wrote has changed since."""
    def stage_discard(
        self, name: str, *, stage: str | None = None, **options: Unpack[StageDiscardOptions]
    ) -> Summary:
        """Remove a stage and its writes."""
    def inbox_put(
        self,
        table: str,
        values: str | Sequence[str] | Mapping[str, Value],
        *,
        stage: str | None = None,
        **options: Unpack[InboxPutOptions],
    ) -> Summary:
        """Record that a key holds a row from a time on."""
    def inbox_delete(
        self,
        table: str,
        key: Value | Sequence[Value],
        *,
        stage: str | None = None,
        **options: Unpack[InboxDeleteOptions],
    ) -> Summary:
        """Record that a key is absent from a time on."""
    def inbox_show(
        self, table: str, *, stage: str | None = None, **options: Unpack[InboxShowOptions]
    ) -> Scan:
        """Get the changes that wait, oldest first."""
    def inbox_apply(
        self, table: str, *, stage: str | None = None, **options: Unpack[InboxApplyOptions]
    ) -> Summary:
        """Load the changes that wait, as one commit."""
    def inbox_discard(
        self, table: str, *, stage: str | None = None, **options: Unpack[InboxDiscardOptions]
    ) -> Summary:
        """Remove the changes that wait, even from a damaged inbox or a dropped table's."""
    def erase(
        self,
        table: str,
        key: Value | Sequence[Value] | None = None,
        *,
        stage: str | None = None,
        **options: Unpack[EraseOptions],
    ) -> Summary:
        """Remove keys or rows from every commit, stage, inbox and file, for good."""
    def vacuum(self, *, stage: str | None = None, **options: Unpack[VacuumOptions]) -> Summary:
        """Forget old commits and free their files; no table loses a version."""
    def verify(self, *, stage: str | None = None, **options: Unpack[VerifyOptions]) -> None:
        """Check every checksum and invariant, and name each damaged file."""
    def backup(
        self, folder: Path, *, stage: str | None = None, **options: Unpack[BackupOptions]
    ) -> Summary:
        """Copy the store, beside running loads, to another folder or a bucket."""
    def salvage(
        self, folder: Path, *, stage: str | None = None, **options: Unpack[SalvageOptions]
    ) -> Summary:
        """Copy the tables of a store whose log is damaged to a new store."""

class TableMethods:
    def load(
        self,
        sources: Source | None = None,
        *,
        stage: str | None = None,
        **options: Unpack[LoadOptions],
    ) -> Summary:
        """Load a day's rows, a snapshot or a change log, in any order."""
    def unload(self, *, stage: str | None = None, **options: Unpack[UnloadOptions]) -> Summary:
        """Withdraw what was loaded for a time or a range."""
    def import_(
        self,
        sources: Source | None = None,
        *,
        stage: str | None = None,
        **options: Unpack[ImportOptions],
    ) -> Summary:
        """Adopt an existing zipper table, with its spelling."""
    def overwrite(
        self,
        sources: Source | None = None,
        *,
        stage: str | None = None,
        **options: Unpack[OverwriteOptions],
    ) -> Summary:
        """Replace partitions with an input's rows, in one atomic swap."""
    def append(
        self,
        sources: Source | None = None,
        *,
        stage: str | None = None,
        **options: Unpack[AppendOptions],
    ) -> Summary:
        """Add rows to a partitioned table."""
    def create(self, *, stage: str | None = None, **options: Unpack[CreateOptions]) -> Summary:
        """Create an empty history table (with `key`) or partitioned table."""
    def alter(self, *, stage: str | None = None, **options: Unpack[AlterOptions]) -> Summary:
        """Change a table's columns, options or name."""
    def truncate(self, *, stage: str | None = None, **options: Unpack[TruncateOptions]) -> Summary:
        """Empty a table, or some of its partitions."""
    def drop(self, *, stage: str | None = None, **options: Unpack[DropOptions]) -> Summary:
        """Remove a table, or some of its partitions."""
    def fill(self, *, stage: str | None = None, **options: Unpack[FillOptions]) -> Summary:
        """Fill the gaps of a series table, by default from a week earlier."""
    def restore(self, *, stage: str | None = None, **options: Unpack[RestoreOptions]) -> Summary:
        """Make a table, or the store, what it was at an earlier commit."""
    def expire(self, *, stage: str | None = None, **options: Unpack[ExpireOptions]) -> Summary:
        """Remove the versions that ended long ago."""
    def compact(self, *, stage: str | None = None, **options: Unpack[CompactOptions]) -> Summary:
        """Merge a table's files, to make it smaller and faster."""
    def as_of(
        self, time: Time, *, stage: str | None = None, **options: Unpack[AsOfOptions]
    ) -> Scan:
        """Get a table as it stood at a time."""
    def query(self, *, stage: str | None = None, **options: Unpack[QueryOptions]) -> Scan:
        """Get a table's rows, or every version of a history table."""
    def history(
        self,
        key: Value | Sequence[Value],
        *,
        stage: str | None = None,
        **options: Unpack[HistoryOptions],
    ) -> Scan:
        """Get one key's versions."""
    def diff(
        self, from_: Time, to: Time, *, stage: str | None = None, **options: Unpack[DiffOptions]
    ) -> Scan:
        """Get the net inserts, updates and deletes between two times."""
    def transitions(
        self,
        of: str | Sequence[str],
        *,
        stage: str | None = None,
        **options: Unpack[TransitionsOptions],
    ) -> Scan:
        """Get each change of a column, with its old and new value."""
    def join_history(
        self, other: str, *, stage: str | None = None, **options: Unpack[JoinHistoryOptions]
    ) -> Scan:
        """Join two history tables on their intervals."""
    def join(
        self,
        sources: Source | None = None,
        *,
        stage: str | None = None,
        **options: Unpack[JoinOptions],
    ) -> Scan:
        """Give each row of a file the version that was valid at its time."""
    def changes(self, *, stage: str | None = None, **options: Unpack[ChangesOptions]) -> Scan:
        """Get the versions or partitions that differ between two commits."""
    def mirror(
        self, target: str, *, stage: str | None = None, **options: Unpack[MirrorOptions]
    ) -> Summary:
        """Make a table in a database or in Delta Lake equal to a table."""
    def partitions(self, *, stage: str | None = None, **options: Unpack[PartitionsOptions]) -> Scan:
        """List a table's partitions, with size and last commit."""
    def gaps(self, *, stage: str | None = None, **options: Unpack[GapsOptions]) -> Scan:
        """List the runs of missing slots in a series table."""
    def export(
        self, folder: Path, *, stage: str | None = None, **options: Unpack[ExportOptions]
    ) -> Summary:
        """Write a table as Hive-style Parquet folders."""
    def script(self, *, stage: str | None = None, **options: Unpack[ScriptOptions]) -> str:
        """Get the DDL and the daily job that keep a history table on Spark or MySQL."""
    def describe(
        self, *, stage: str | None = None, **options: Unpack[DescribeOptions]
    ) -> dict[str, Any]:
        """Show a table's columns, options, size, loaded dates and holes."""
    def log(self, *, stage: str | None = None, **options: Unpack[LogOptions]) -> Scan:
        """List the commits, newest first, with a row for each table."""
    def inbox_put(
        self,
        values: str | Sequence[str] | Mapping[str, Value],
        *,
        stage: str | None = None,
        **options: Unpack[InboxPutOptions],
    ) -> Summary:
        """Record that a key holds a row from a time on."""
    def inbox_delete(
        self,
        key: Value | Sequence[Value],
        *,
        stage: str | None = None,
        **options: Unpack[InboxDeleteOptions],
    ) -> Summary:
        """Record that a key is absent from a time on."""
    def inbox_show(self, *, stage: str | None = None, **options: Unpack[InboxShowOptions]) -> Scan:
        """Get the changes that wait, oldest first."""
    def inbox_apply(
        self, *, stage: str | None = None, **options: Unpack[InboxApplyOptions]
    ) -> Summary:
        """Load the changes that wait, as one commit."""
    def inbox_discard(
        self, *, stage: str | None = None, **options: Unpack[InboxDiscardOptions]
    ) -> Summary:
        """Remove the changes that wait, even from a damaged inbox or a dropped table's."""
    def erase(
        self,
        key: Value | Sequence[Value] | None = None,
        *,
        stage: str | None = None,
        **options: Unpack[EraseOptions],
    ) -> Summary:
        """Remove keys or rows from every commit, stage, inbox and file, for good."""

class WriteMethods:
    def load(
        self, table: str, sources: Source | None = None, **options: Unpack[LoadOptions]
    ) -> Summary:
        """Load a day's rows, a snapshot or a change log, in any order."""
    def unload(self, table: str, **options: Unpack[UnloadOptions]) -> Summary:
        """Withdraw what was loaded for a time or a range."""
    def import_(
        self, table: str, sources: Source | None = None, **options: Unpack[ImportOptions]
    ) -> Summary:
        """Adopt an existing zipper table, with its spelling."""
    def overwrite(
        self, table: str, sources: Source | None = None, **options: Unpack[OverwriteOptions]
    ) -> Summary:
        """Replace partitions with an input's rows, in one atomic swap."""
    def append(
        self, table: str, sources: Source | None = None, **options: Unpack[AppendOptions]
    ) -> Summary:
        """Add rows to a partitioned table."""
    def create(self, table: str, **options: Unpack[CreateOptions]) -> Summary:
        """Create an empty history table (with `key`) or partitioned table."""
    def alter(self, table: str, **options: Unpack[AlterOptions]) -> Summary:
        """Change a table's columns, options or name."""
    def truncate(self, table: str, **options: Unpack[TruncateOptions]) -> Summary:
        """Empty a table, or some of its partitions."""
    def drop(self, table: str, **options: Unpack[DropOptions]) -> Summary:
        """Remove a table, or some of its partitions."""
    def fill(self, table: str, **options: Unpack[FillOptions]) -> Summary:
        """Fill the gaps of a series table, by default from a week earlier."""
    def restore(self, table: str | None = None, **options: Unpack[RestoreOptions]) -> Summary:
        """Make a table, or the store, what it was at an earlier commit."""
    def expire(self, table: str, **options: Unpack[ExpireOptions]) -> Summary:
        """Remove the versions that ended long ago."""
    def compact(self, table: str | None = None, **options: Unpack[CompactOptions]) -> Summary:
        """Merge a table's files, to make it smaller and faster."""
