#!/usr/bin/env bash
# How `store/` was written: write.sh ZSTORE. It needs sqlite3.
# It stands for every store of format version 2, so it is never written again once that is released.
set -euo pipefail
zstore=$(realpath "$1")
cd "$(dirname "$0")"
[[ ! -e store ]] || { echo "the store is written already" >&2; exit 1; }

z() { "$zstore" --store store --quiet "$@"; }
# The first argument is the input, with `|` for a line's end.
feed() { tr '|' '\n' <<<"$1" | z "$2" "$3" - --input-format csv --null '\N' "${@:4}"; }

# An erase that finds nothing to replace, since vacuum has forgotten the key.
feed 'id,name|1,Ann' load people --key id --date 2024-05-01
z unload people --date 2024-05-01 --max-deletes 100%
z compact people
z vacuum --keep 0s
z erase people 1 --yes

# Shards, a limit on updates, erased keys, and a rename.
feed 'id,name|1,Ann|2,Bob|3,Cy|4,Dee|5,Eve|6,Fay|7,Gus|8,Hal' load clients --key id --shards 3 \
  --date 2024-05-01
feed 'id,name|1,Anna|2,Bobby' load clients --date 2024-05-03
printf 'id\n2\n7\n' | z erase clients --keys - --yes
z alter clients --max-updates 50%
z alter clients --rename-to customers

# Scopes, one with a run of days and one with a time of day.
feed 'id,region,n|1,EU,1|2,EU,1|3,US,1' load shops --key id --date 2024-05-01 --snapshot --scope region
feed 'id,n|1,1' load shops --date 2024-05-04 --snapshot --scope region=EU
feed 'id,n|1,1' load shops --date 2024-05-05 --snapshot --scope region=EU
feed 'id,n|3,2' load shops --date '2024-05-05 12:00:00' --snapshot --scope region=US

# A snapshot with a time of day, in a table of dates.
feed 'id,n|1,1' load stock --key id --time-type date --date '2024-05-01 12:00:00' --snapshot

# Partial facts.
z create members --key id --schema id:int,city:string,tier:string
feed 'id,city,tier|1,Oslo,free' load members --date 2024-05-01
feed 'id,tier|1,pro' load members --date 2024-05-04 --partial

# Sequences with a rest: of three parts, above the largest i64, and with nanoseconds.
z create events --key id --schema id:int,n:int
feed 'id,n,file,pos,at|1,1,bin.2,10,2024-05-01 08:00:00' load events --date 2024-05-01 \
  --sequence-column file,pos,at
feed 'id,n,seq|2,1,18446744073709551610' load events --date 2024-05-02 --sequence-column seq
feed 'id,n,seq|3,1,2024-05-03 08:00:00.000000500' load events --date 2024-05-03 --sequence-column seq

# Messages: with positions and a truncate, and with traces.
z load orders debezium.json --key id --input-format debezium
z load carts maxwell.json --key id --input-format maxwell

# Times and a column that are instants, in the hour that the clocks repeat, and a waiting inbox.
z create visits --key id --schema id:int,seen:timestamptz --time-type timestamp --time-zone Europe/Oslo
feed 'id,seen|1,2024-05-01T10:00:00Z' load visits --date 2024-10-27T00:30:00Z
feed 'id,seen|1,2024-05-02T10:00:00Z' load visits --date 2024-10-27T01:30:00Z
z inbox put visits --date 2024-10-28T00:00:00Z id=2 seen=2024-05-03T10:00:00Z
z inbox apply visits
z inbox put visits --date 2024-10-29T00:00:00Z id=3 seen=2024-05-04T10:00:00Z
z inbox delete visits --date 2024-10-29T00:00:00Z 2

# A waiting entry that brings a zone.
z create alarms --key id --schema id:int --time-type timestamp
z inbox put alarms --date 2024-05-01T08:00:00+02:00 id=1

# Columns that are declared, inferred and pending.
feed 'id,fixed,guessed,blank|1,1,1,\N' load guesses --key id --schema fixed:int --date 2024-05-01

# A horizon, and the stub of an expired first version.
feed 'day,id,n|2024-05-01,1,1|2024-05-03,1,2|2024-05-06,1,3|2024-05-01,2,1' load prices --key id \
  --time-column day --first-start 1900-01-01
z expire prices --before 2024-05-03

# Erased rows: some of a piece, and all of another.
feed 'day,who|2024-05-01,Ann|2024-05-01,Bob|2024-05-02,Ann' append landing --partition-by day
z erase landing --where "who = 'Ann'" --yes

# A followed source, and a watermark.
trap 'rm -f shop.db' EXIT
sqlite3 shop.db "CREATE TABLE items (id INTEGER PRIMARY KEY, name TEXT, changed DATETIME);
  INSERT INTO items VALUES (1, 'pen', '2024-05-01 08:00:00'), (2, 'ink', '2024-05-02 09:00:00')"
z sync --config sync.toml

feed 'id,name|9,Ida' load customers --date 2024-05-08 --stage night
