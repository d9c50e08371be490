
  IF NOT EXISTS (SELECT 1 FROM {work}) THEN
    SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'empty snapshot: the input has no rows';
  END IF;
  SET problem = (
    SELECT CASE
      WHEN max_deletes NOT BETWEEN 0 AND 100 THEN 'max_deletes is a number from 0 to 100'
      WHEN deleted * 100 > held * COALESCE(max_deletes, {cap})
        THEN CONCAT('too many deletes: ', deleted, ' of ', held,
                    ' keys. If the input is whole, give 100 as the second argument')
    END
    FROM (SELECT COUNT(*) AS held, COUNT(*) - COUNT(w.n) AS deleted
          FROM {table} v LEFT JOIN {work} w FORCE INDEX (zstore_key)
            ON {same_key}
          WHERE {is_open}) counts);
  IF problem IS NOT NULL THEN
    SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = problem;
  END IF;
