//! PostgreSQL's tables, and their keys and defaults.

use postgres::{Client, Error};

use super::MARK;
use crate::database::catalogue::{TableFacts, constant};
use crate::database::table_name::TableName;

/// Those that an extension owns are no user's.
pub(in crate::database) const TABLES: &str = "
    SELECT CASE WHEN pg_table_is_visible(c.oid) THEN '' ELSE n.nspname::text END AS outside,
           c.relname::text AS name
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p') AND NOT c.relispartition AND c.relpersistence <> 't'
      AND n.nspname NOT IN ('pg_catalog', 'information_schema')
      AND c.relname <> 'zstore_mirrors'
      AND coalesce(obj_description(c.oid, 'pg_class'), '') NOT LIKE 'zstore mirror %'
      AND has_schema_privilege(n.oid, 'USAGE')
      AND NOT EXISTS (SELECT FROM pg_depend d WHERE d.classid = 'pg_class'::regclass
                        AND d.objid = c.oid AND d.deptype = 'e')";

/// The columns that an index only includes follow those of its key.
const KEYS: &str = "
    SELECT array_agg(a.attname::text ORDER BY k.position)
    FROM pg_index i, unnest(i.indkey::int2[]) WITH ORDINALITY AS k(number, position), pg_attribute a
    WHERE i.indrelid = $1::text::regclass AND i.indisunique AND i.indisvalid
      AND i.indpred IS NULL AND i.indexprs IS NULL AND k.position <= i.indnkeyatts
      AND a.attrelid = i.indrelid AND a.attnum = k.number
    GROUP BY i.indexrelid, i.indisprimary HAVING bool_and(a.attnotnull)
    ORDER BY NOT i.indisprimary, count(*), i.indexrelid";

const DEFAULTS: &str = "
    SELECT a.attname::text, pg_get_expr(d.adbin, d.adrelid)
    FROM pg_attrdef d JOIN pg_attribute a ON a.attrelid = d.adrelid AND a.attnum = d.adnum
    WHERE d.adrelid = $1::text::regclass";

pub(super) fn facts(client: &mut Client, table: &TableName) -> Result<TableFacts, Error> {
    let (name, mut facts) = (table.quoted(MARK), TableFacts::default());
    for index in client.query(KEYS, &[&name])? {
        facts.keys.push(index.try_get(0)?);
    }
    for column in client.query(DEFAULTS, &[&name])? {
        if let Some(value) = constant(column.try_get(1)?) {
            facts.defaults.insert(column.try_get(0)?, value);
        }
    }
    Ok(facts)
}
