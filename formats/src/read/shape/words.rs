//! What a cell's words say of whether it names a column.

use zstore::plumbing::means_missing;

/// Names of columns that are hardly ever values, nor the types or units below a header.
const USUAL_NAMES: &str = "id key code sku name title label description category status city \
    country region address zip email phone qty quantity amount price cost revenue balance salary \
    score rating weight height age born created updated nr menge preis betrag anzahl nom prix \
    montant nombre precio cantidad 编号 名称 姓名 城市 数量 金额 价格 年龄";

/// `id`, `order_id` or `Order ID`.
pub(super) fn is_id(cell: &str) -> bool {
    last_word(cell) == "id"
}

/// `qty`, `unit_price` or `First Name`.
pub(super) fn is_usual_name(cell: &str) -> bool {
    let word = last_word(cell);
    // `Sales by region` is a title, and `Mexico City` a value.
    let is_prose = cell.matches(' ').count() > 1 || cell.ends_with(" City");
    !is_prose && USUAL_NAMES.split(' ').any(|name| name == word)
}

/// Whether it stands in for a number or a date.
pub(super) fn is_placeholder(cell: &str) -> bool {
    !cell.contains(char::is_alphanumeric)
        || means_missing(cell)
        || ["nan", "\\n"].iter().any(|word| word.eq_ignore_ascii_case(cell))
}

fn last_word(cell: &str) -> String {
    cell.rsplit(['_', ' ']).next().unwrap_or_default().to_lowercase()
}
