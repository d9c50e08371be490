-- Loads one {kind} into the zipper table {name}. Written by `zstore script` for Spark SQL.
--
--   1. Replace the rows of {name}_input, which may be a view.
--   2. spark-sql -d date="{example}" -f THIS_FILE
--
-- Run one job at a time, and stop at the first error. The newest date can be run again.

{create_input};
{set_zone}
-- A load that changes nothing leaves no trace in the table, yet makes earlier ones late.
CREATE TABLE IF NOT EXISTS `{name}_zstore_loaded` (loaded_at {time_type}) USING parquet;

-- The table as it was before the last run.
{create_previous};

-- Empty at first. After a run that died between its two renames, this brings the table back.
CREATE TABLE IF NOT EXISTS `{name}` USING parquet AS SELECT * FROM `{name}_zstore_previous`;

DROP TABLE IF EXISTS `{name}_zstore_next`;

-- Structs are equal by value, with NULL equal to NULL and NaN to NaN. Here an open end is NULL.
CREATE TABLE `{name}_zstore_next` USING parquet AS
WITH _versions AS (
  SELECT {structs},
         {start} AS starts,
         {stored_end} AS ends
  FROM `{name}`
),
_incoming AS (
  SELECT DISTINCT
         {structs}
  FROM `{name}_input`
),
-- The open versions, and those that an earlier run for this date closed.
_recent AS (
  SELECT * FROM _versions WHERE ends IS NULL OR ends = {closing}
),
_checks AS (
  SELECT CASE
    WHEN {time} IS NULL OR '${{date}}' NOT RLIKE '{pattern}'
         OR left('${{date}}', 4) IN ('0000', '9999')
      THEN 'give a date before the year 9999, as in -d date="{example}"'
    WHEN {closing} = {open}
      THEN 'at this date, a closed version would read as open'
    -- Spark itself stops here if the table has other columns, which the swap would lose.
    WHEN (SELECT concat_ws(', ', {stored_types})
          FROM `{name}` AS t ({aliases}, starts, ends) WHERE false)
         <> '{expected_stored_types}'
      THEN 'the columns of {name} must have the order and types that this script declares'
    WHEN (SELECT concat_ws(', ', {input_types})
          FROM `{name}_input` WHERE false)
         <> '{expected_input_types}'
      THEN 'the columns of {name}_input must have the types that this script declares'
    WHEN without_start > 0
      THEN 'a row of {name} has no start'
    WHEN later_rows > 0 OR last_load > {time}
      THEN 'late day: {name} has a load, start or end after ${{date}}. Only zstore can slot a day in'
    WHEN without_key > 0
      THEN 'the whole key is NULL in a row of {name}_input'
    WHEN duplicate IS NOT NULL
      THEN concat('duplicate key: {name}_input has differing rows for ', CAST(duplicate AS STRING)){snapshot_checks}
  END AS problem
  FROM (SELECT max(loaded_at) AS last_load FROM `{name}_zstore_loaded`)
  CROSS JOIN (SELECT count_if(starts IS NULL) AS without_start,
                     count_if(starts > {time} OR ends > {closing}) AS later_rows
              FROM _versions)
  CROSS JOIN (SELECT count(*) AS given, min(IF(variants > 1, id, NULL)) AS duplicate,
                     count_if({key_is_null}) AS without_key
              FROM (SELECT id, count(*) AS variants FROM _incoming GROUP BY id)){count_deletes}
),
_next AS (
  SELECT * FROM _versions WHERE ends < {closing}
  UNION ALL
  -- A version goes on if its row came again. What an earlier run opened at this date gives way.
  SELECT v.id, v.tracked, IF(v.tracked = i.tracked, i.untracked, v.untracked), v.starts,
         CASE WHEN v.tracked = i.tracked THEN NULL{keep_end} ELSE {closing} END
  FROM _recent v LEFT JOIN _incoming i ON v.id = i.id
  WHERE v.starts < {time}{keep_row}
  UNION ALL
  -- New keys and changed rows start here.
  SELECT i.*, {time}, NULL
  FROM _incoming i LEFT ANTI JOIN _recent v
    ON v.id = i.id AND v.tracked = i.tracked AND v.starts < {time}
  UNION ALL
  -- This gives no row. It fails the statement, so that a refused load leaves nothing to swap in.
  -- With the shuffle, that happens before any file is written.
  SELECT /*+ REPARTITION(1) */ NULL, NULL, NULL, NULL, NULL
  FROM _checks WHERE IF(problem IS NULL, false, raise_error(problem))
)
SELECT {output}
FROM _next;

INSERT INTO `{name}_zstore_loaded`
SELECT {time} FROM `{name}_zstore_next` WHERE EXISTS (SELECT 1 FROM `{name}_input`) LIMIT 1;

-- INSERT OVERWRITE would first delete the only copy. With renames, no reader sees part of a table.
DROP TABLE `{name}_zstore_previous`;
ALTER TABLE `{name}` RENAME TO `{name}_zstore_previous`;
ALTER TABLE `{name}_zstore_next` RENAME TO `{name}`;
