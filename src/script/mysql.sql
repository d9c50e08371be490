-- Sets up a zipper table, and a procedure that loads one {kind} into it. Written by
-- `zstore script` for MySQL 5.7, MariaDB 10.3 and later. Run this file once:
--
--   mysql --default-character-set=utf8mb4 DATABASE < THIS_FILE
--
-- Then, for each load:
--
--   1. Replace the rows of {input}, which may be a view.
--   2. CALL {procedure}('{example}'{example_cap});
--
-- A call is one transaction. The newest date can be run again.

SET NAMES utf8mb4;
-- The procedure keeps this mode, in which a value that does not fit is an error.
SET SESSION sql_mode = 'STRICT_ALL_TABLES,NO_ZERO_DATE,NO_ZERO_IN_DATE,NO_ENGINE_SUBSTITUTION';
{allow_wide_rows}
-- Some servers require a primary key. A key's columns may be NULL or too long for one, so the rows
-- are numbered in a column that `SELECT *` and `INSERT` do not see.
CREATE TABLE IF NOT EXISTS {table} (
{row_number}
{input_columns},
  {start} {time_type} NOT NULL,
  {end} {end_type},
  KEY zstore_key ({index}, {start})
) {options};

CREATE TABLE IF NOT EXISTS {input} (
{row_number}
{input_columns}
) {options};

-- A load that changes nothing leaves no trace in the table, yet makes earlier ones late.
CREATE TABLE IF NOT EXISTS {loaded} (
  loaded_at {time_type},
  only_row BOOLEAN PRIMARY KEY DEFAULT TRUE
) {options};

-- An indexed copy of the input, which is empty between calls. Statistics may say that it still is,
-- and a join would then read all of it for each row, so the joins force their indexes.
DROP TABLE IF EXISTS {work};
CREATE TABLE {work} (
  n BIGINT AUTO_INCREMENT PRIMARY KEY,
{work_columns},
  KEY zstore_key ({work_index})
) {options};

DROP PROCEDURE IF EXISTS {procedure};
DELIMITER //
CREATE PROCEDURE {procedure}(given_date TEXT{cap_parameter})
SQL SECURITY INVOKER
BEGIN
  DECLARE load_time {time_type};
  DECLARE closing {variable_type};
  DECLARE problem VARCHAR(128) CHARACTER SET utf8mb4;
  DECLARE safe_updates BOOLEAN DEFAULT @@SESSION.sql_safe_updates;
  DECLARE big_selects BOOLEAN DEFAULT @@SESSION.sql_big_selects;
  DECLARE EXIT HANDLER FOR SQLEXCEPTION BEGIN
    ROLLBACK;
    SET SESSION sql_safe_updates = safe_updates, sql_big_selects = big_selects;
    RESIGNAL;
  END;

  -- These two guard against slips in typed statements. A load has to go through the whole table.
  SET SESSION sql_safe_updates = FALSE, sql_big_selects = TRUE;

  IF given_date IS NULL OR given_date NOT REGEXP '{pattern}'
    OR LEFT(given_date, 4) IN ('0000', '9999') THEN
    SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'give a date before the year 9999, as in {example}';
  END IF;
  SET load_time = given_date;
  SET closing = {closing};
  IF closing = {open} THEN
    SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'at this date, a closed version would read as open';
  END IF;

  START TRANSACTION;
  -- Another call waits for the lock on this row.
  INSERT INTO {loaded} (loaded_at) VALUES (NULL) ON DUPLICATE KEY UPDATE only_row = TRUE;
  IF EXISTS (SELECT 1 FROM {loaded} WHERE loaded_at > load_time)
    OR EXISTS (SELECT 1 FROM {table} v
               WHERE v.{start} > load_time OR v.{end} > closing AND NOT {is_open}) THEN
    SIGNAL SQLSTATE '45000'
      SET MESSAGE_TEXT = 'late day: the table has a later load, start or end. Only zstore can slot a day in';
  END IF;

  INSERT INTO {work} ({aliases})
  SELECT {input_values} FROM {input} i;
  IF EXISTS (SELECT 1 FROM {work} WHERE {key_is_null}) THEN
    SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'the whole key is NULL in a row of the input';
  END IF;

  -- Identical rows count once. Text is compared by its bytes, since a collation may ignore letter
  -- case and trailing spaces, and GROUP BY the end of a long value.
  DELETE w FROM {work} w FORCE INDEX (zstore_key) JOIN {work} earlier FORCE INDEX (zstore_key)
    ON earlier.n < w.n AND {earlier_key}
  WHERE {earlier_values};
  SET problem = (
    SELECT LEFT(CONCAT('duplicate key: the input has differing rows for ', {key_text}), 128)
    FROM {work} w FORCE INDEX (zstore_key) JOIN {work} earlier FORCE INDEX (zstore_key)
      ON earlier.n < w.n AND {earlier_key}
    LIMIT 1);
  IF problem IS NOT NULL THEN
    SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = problem;
  END IF;
{snapshot_checks}
  -- What an earlier run opened at this date gives way.
  DELETE v FROM {table} v FORCE INDEX (zstore_key) {join} {work} w FORCE INDEX (zstore_key)
    ON {same_key}
  WHERE v.{start} = load_time;

  -- A version that held just before this date goes on if its row came again, and ends otherwise.
  UPDATE {table} v FORCE INDEX (zstore_key) {join} {work} w FORCE INDEX (zstore_key)
    ON {same_key}
  SET v.{end} = IF({same_row}, {open}, closing)
  WHERE {is_open} OR v.{end} = closing;
{update_untracked}
  -- New keys and changed rows start here.
  INSERT INTO {table} ({names})
  SELECT {work_values}, load_time, {open}
  FROM {work} w LEFT JOIN {table} v FORCE INDEX (zstore_key)
    ON {same_key} AND {is_open}
  WHERE v.{start} IS NULL;

  UPDATE {loaded} SET loaded_at = load_time WHERE only_row AND EXISTS (SELECT 1 FROM {work});
  DELETE FROM {work};
  COMMIT;
  SET SESSION sql_safe_updates = safe_updates, sql_big_selects = big_selects;
END//
DELIMITER ;
