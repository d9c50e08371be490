"""Tables and their daily changes, as files in shuffled order."""

from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from harness import connect

FIRST_DAY = date(2024, 5, 1)

# Every value follows from a row's number `n` and its `edition`, so the generator keeps only those.
MACROS = """
    CREATE MACRO dice(n, salt, sides) AS (hash(hash(n) // 7 + salt) // 7 % sides)::BIGINT;
    CREATE MACRO one_of(n, salt, choices) AS choices[1 + dice(n, salt, len(choices))];
"""

CUSTOMER_VALUES = """
    one_of(n, 1, ['Li', 'Maria', 'Ahmed', 'Chloe', 'Kenji', 'Olu', 'Priya', 'Sven', 'Ines', 'Tom'])
        || ' ' || one_of(n, 2, ['Al', 'Ber', 'Cas', 'Dun', 'Fer', 'Hal', 'Mor', 'Tan', 'Wo', 'Yam'])
        || one_of(n, 3, ['ada', 'den', 'eira', 'ford', 'ikov', 'ley', 'ng', 'oto', 'ski', 'tini'])
        || one_of(n, 4, ['', '-Lee', ' Jr']) AS name,
    'c' || printf('%08x', dice(n, 5, 4294967296))
        || one_of(n, 6, ['@example.com', '@example.net', '@shop.example']) AS email,
    'Town ' || dice(n * 1009 + edition // 3, 7, 2000) AS city,
    one_of(n, 8, ['AR', 'CN', 'EG', 'ES', 'ID', 'KE', 'PL', 'US']) AS country,
    one_of(n * 1009 + edition // 2, 9, ['trial', 'standard', 'plus', 'corporate']) AS tier,
    if(dice(n * 1009 + edition, 10, 10) < 3, 'via-' || dice(n, 11, 50000), NULL) AS referrer,
    (dice(n * 1009 + edition, 12, 10000000) * 0.01)::DECIMAL(12, 2) AS balance,
    dice(n * 1009 + edition, 13, 100000)::DOUBLE / 1000 AS score,
    dice(n, 14, 500) + edition AS visits,
    DATE '2014-06-01' + dice(n, 15, 3500)::INTEGER AS signup,
    TIMESTAMP '2024-01-01' + to_seconds(dice(n * 1009 + edition, 16, 10000000)) AS last_seen
"""

CUSTOMERS = f"n AS id, {CUSTOMER_VALUES}"
UUID_CUSTOMERS = f"md5(n::VARCHAR)::UUID::VARCHAR AS id, {CUSTOMER_VALUES}"

# Keys from all over the 63 bits, and notes of 20 to 120 words from a vocabulary of 5,000.
NOTES = """
    dice(n, 1, 1000000000) * 1000000007 + n AS id,
    one_of(n * 1009 + edition, 2, ['new', 'open', 'waiting', 'closed']) AS status,
    array_to_string(list_transform(range(20 + dice(n, 3, 100)),
        lambda w: substr(md5(dice(n * 131 + w, 4, 5000)::VARCHAR), 1, 3 + w % 6)), ' ')
        || ' (' || edition || ')' AS note
"""


def wide_column(index: int) -> str:
    """One of 199 columns, of which every twentieth changes."""
    seed = "n * 1009 + edition" if index % 20 == 1 else "n"
    kinds = [
        f"'code-' || dice({seed}, {index}, 40)",
        f"dice({seed}, {index}, 1000000)",
        f"dice({seed}, {index}, 10000)::DOUBLE / 100",
        f"DATE '2020-01-01' + dice({seed}, {index}, 1500)::INTEGER",
    ]
    return f"{kinds[index % 4]} AS c{index}"


WIDE = ", ".join(["n AS id", *map(wide_column, range(1, 200))])


def day(number: int) -> date:
    return FIRST_DAY + timedelta(number)


@dataclass(frozen=True)
class Workload:
    """A first load, daily increments (80% changed, 15% new, 5% unchanged), and then a snapshot."""

    columns: str
    rows: int
    daily_rows: int
    days: int
    with_csv: bool = False
    with_snapshot: bool = True

    def write(self, folder: Path) -> None:
        database = connect()
        database.execute(MACROS)

        def save(rows: str, name: str) -> None:
            shuffled = f"SELECT * FROM ({rows}) ORDER BY hash(n, '{name}')"
            database.execute(f"COPY (SELECT {self.columns} FROM ({shuffled})) TO '{folder / name}'")

        database.execute(
            f"CREATE TABLE live AS SELECT range AS n, 0 AS edition FROM range({self.rows})"
        )
        for name in ["first.parquet", "first.csv"][: 1 + self.with_csv]:
            save("FROM live", name)
        keys, new_keys = self.rows, self.daily_rows * 15 // 100
        for number in range(1, self.days + 1):
            draw = f"dice(n, {100 + number}, {keys * 100})"
            database.execute(f"""
                CREATE OR REPLACE TABLE today AS
                SELECT n, edition + ({draw} < {self.daily_rows * 80})::INTEGER AS edition
                FROM live WHERE {draw} < {self.daily_rows * 85}
                UNION ALL SELECT range, 0 FROM range({keys}, {keys + new_keys});
                UPDATE live SET edition = today.edition FROM today WHERE live.n = today.n;
                INSERT INTO live FROM today WHERE n >= {keys}""")
            keys += new_keys
            save("FROM today", f"{day(number)}.parquet")
        if self.with_snapshot:
            edition = "edition + (dice(n, 98, 100) = 0)::INTEGER AS edition"
            save(f"SELECT n, {edition} FROM live WHERE dice(n, 99, 1000) > 0", "snapshot.parquet")
