//! Types that follow the data, and spellings that a file settles or leaves in doubt.

use crate::harness::{REFUSED, Scratch};

#[test]
fn a_code_is_a_number_only_where_the_type_was_declared() {
    let z = Scratch::new();
    z.write("load t {} --key id --date D1", "id,zip|1.1,10001");
    for (row, code) in
        [("2,00501", "00501"), ("2,+47", "+47"), ("2,6.22202E+15", "E+15"), ("1.10,1", "1.10")]
    {
        z.fails(REFUSED, "load t {} --date D2", &format!("id,zip|{row}"), &[code, "--schema"]);
    }
    z.write("load t {} --date D2 --schema zip:int", "id,zip|2,00501");
    z.fails(REFUSED, "load t {} --date D3", "id,zip|3,00502", &["code"]);
    z.write("alter t --type zip:int", "");
    z.write("load t {} --date D3", "id,zip|3,00502");
    z.shows("as-of t D3", "1.1,10001|2.0,501|3.0,502");
    z.fails(REFUSED, "load t {} --date D4", "id,zip|3,0.5", &["fractions"]);
}

#[test]
fn a_column_gets_its_type_from_its_first_values_and_never_becomes_a_string() {
    let z = Scratch::new();
    z.write("load t {} --key id --date D1", "id,a,b,c|1.0,NULL,,");
    z.write("load t {} --date D2 --schema c:float", "id,a,b,c|2,7,x,1");
    z.write("load t {} --date D3", "id,a,b,c|3,NULL,8,2");
    z.fails(REFUSED, "load t {} --date D4", "id,a,b,c|4,old,,", &["`old`"]);
    z.shows("as-of t D4", "1,,,|2,7,x,1.0|3,,8,2.0");
}

#[test]
fn an_overwrite_that_widens_a_partition_column_still_finds_the_partitions() {
    let z = Scratch::new();
    z.write("overwrite t {} --partition-by p", "p,v|1,1|2,2|3,3");
    z.write("overwrite t {}", "p,v|2,2.5|2.5,4");
    z.shows("query t", "1.0,1.0|2.0,2.5|2.5,4.0|3.0,3.0");
    z.write("overwrite u {} --partition-by p", "p,v|1,1|2,2");
    assert_eq!(z.write("overwrite u {} --prune", "p,v|2,3|2.5,4")["dropped"], 1);
    z.shows("query u", "2.0,3|2.5,4");
}

#[test]
fn alter_narrows_only_where_nothing_is_lost() {
    let z = Scratch::new();
    let schema = "id:string,n:float,at:timestamp,zip:string";
    z.write(
        &format!("load t {{}} --key id --date D1 --schema {schema}"),
        "id,n,at,zip|10,2,D1,007|9,3,D2,1",
    );
    z.fails(REFUSED, "alter t --type zip:int", "", &["007"]);
    z.fails(REFUSED, "alter t --type id:float", "", &["two keys"]);
    z.write("alter t --type id:int --type n:int --type at:date", "");
    z.shows("as-of t D1", "9,3,D2,1|10,2,D1,007");
}

#[test]
fn what_a_file_leaves_in_doubt_is_refused_with_its_flag() {
    let z = Scratch::new();
    for (table, content, flag, shown) in [
        ("a", "id,v|1,03/04/2024", "--date-format %m/%d/%Y", "1,2024-03-04"),
        ("b", "id,v|1,31/12/24", "--date-format %d/%m/%y", "1,2024-12-31"),
        ("c", "id,v|1,1.000", "--decimal-comma", "1,1000"),
        ("d", "id;v|1;1.234", "--decimal-point", "1,1.234"),
        ("e", "id;v|1;1,234", "--decimal-point", "1,1234"),
        ("f", "id,v|1,1.234", "", "1,1.234"),
    ] {
        let append = format!("append {table} {{}}");
        if let Some(name) = flag.split_whitespace().next() {
            z.fails(REFUSED, &append, content, &["line 2", "`v`", name]);
        }
        z.write(&format!("{append} {flag}"), content);
        z.shows(&format!("query {table}"), shown);
    }
    z.fails(REFUSED, "append a {}", "id,v|1,31/12/2024|2,12/31/2024", &["--date-format"]);
}

#[test]
fn times_within_a_microsecond_keep_their_order() {
    let z = Scratch::new();
    let rows = "id,v,at|1,late,D1 08:00:00.1234569|1,early,D1 08:00:00.123456100";
    z.write("load t {} --key id --time-column at", rows);
    z.shows("query t", "1,late,D1 08:00:00.123456,");
}

#[test]
fn nested_values_and_names_match_however_they_are_written() {
    let z = Scratch::new();
    z.file("a.jsonl", r#"{"id":1,"last_seen":"2024-12-31","o":{"a":[{"x":1,"y":"}"}],"b":2}}"#);
    z.file("b.jsonl", r#"{"Id":1,"Last Seen":"31/12/2024","o":{"b":2,"a":[{"y":"}","x":1}]}}"#);
    z.write("load t a.jsonl --key id --date D1", "");
    assert_eq!(z.write("load t b.jsonl --date D2", "")["unchanged"], 1);
}

#[test]
fn a_whole_fraction_and_a_midnight_give_one_type_in_either_order() {
    let z = Scratch::new();
    let days = [("D1", "id,n,at|1,10,D1"), ("D2", "id,n,at|2.0,10.0,D2 00:00:00")];
    for (table, order) in [("a", [0, 1]), ("b", [1, 0])] {
        for (day, rows) in order.map(|at| days[at]) {
            z.write(&format!("load {table} {{}} --key id --date {day}"), rows);
        }
        z.shows(&format!("as-of {table} D2"), "1,10.0,D1 00:00:00|2,10.0,D2 00:00:00");
    }
}

#[test]
fn a_code_does_not_overwrite_the_partition_of_its_number() {
    let z = Scratch::new();
    z.write("overwrite t {} --partition-by p", "v,p|a,7");
    z.fails(REFUSED, "overwrite t {} --partition p=007", "v|b", &["007", "code"]);
    z.fails(REFUSED, "append t {} --partition p=007", "v|b", &["007", "code"]);
    z.write("append t {} --partition p=007 --schema p:int", "v|b");
    z.shows("query t", "a,7|b,7");
    z.write("overwrite u {} --partition p=7", "v|a");
    z.fails(REFUSED, "overwrite u {} --partition p=007", "v|b", &["007", "code"]);
}

#[test]
fn money_with_three_digits_after_a_point_is_in_doubt() {
    let z = Scratch::new();
    z.fails(REFUSED, "append t {}", "v|€1.234|€12", &["--decimal-comma"]);
    z.write("append t {} --decimal-comma", "v|€1.234|€12");
    z.shows("query t", "1234|12");
}

#[test]
fn a_column_keeps_its_currency_from_write_to_write() {
    let z = Scratch::new();
    z.write("load t {} --key id --date D1", "id,price|1,4");
    z.write("load t {} --date D2", "id,price|1,$5");
    z.fails(REFUSED, "load t {} --date D3", "id,price|1,€6", &["line 2", "€6", "first sign, $"]);
    z.write("load t {} --date D3", "id,price|1,＄6.5|2,7");
    z.fails(REFUSED, "load t {} --date D4", "id,price|1,€6", &["currency"]);
    z.shows("as-of t D4", "1,6.5|2,7.0");
    z.write("alter t --type price:float", "");
    z.write("load t {} --date D4", "id,price|1,€6");
    z.fails(REFUSED, "load t {} --date D5", "id,price|1,$6", &["currency"]);

    z.write("append p {} --schema price:int", "price|£1");
    z.fails(
        REFUSED,
        "append p {}",
        "price|£2|¥3",
        &["line 3", "¥3", "the type that the table has"],
    );
    z.write("alter p --type price:float", "");
    z.fails(REFUSED, "append p {}", "price|¥3", &["first sign, £"]);
    z.fails(REFUSED, "alter p --add fee:int --default £1", "", &["not read here"]);
    z.fails(REFUSED, "append q {} --schema price:int", "price|$5|$6|€7", &["line 4", "a string"]);
}

#[test]
fn the_files_of_one_write_share_a_currency() {
    let z = Scratch::new();
    z.file("a.csv", "price\n$5\n");
    z.file("b.csv", "price\n€6\n");
    z.fails(REFUSED, "append t a.csv b.csv", "", &["b.csv", "€6", "currency"]);
    z.write("append t a.csv b.csv --schema price:string", "");
    z.shows("query t", "$5|€6");
}

#[test]
fn json_compares_by_value_and_has_the_word_null_among_numbers() {
    let z = Scratch::new();
    z.file("a.jsonl", r#"{"id":1,"n":null,"o":{"é":[1,0.5,100,"/\n",1e-30]}}{"id":2,"n":7}"#);
    let other =
        r#"{"id":1,"n":"NULL","o":{"\u00e9":[1.0,0.50,1E2,"\/\u000a",0.1e-29]}}{"id":2,"n":7}"#;
    z.file("b.jsonl", other);
    for (table, first, second) in [("t", "a", "b"), ("u", "b", "a")] {
        z.write(&format!("load {table} {first}.jsonl --key id --date D1"), "");
        assert_eq!(z.write(&format!("load {table} {second}.jsonl --date D2"), "")["unchanged"], 2);
    }
}

#[test]
fn a_stray_among_numbers_or_dates_is_refused_and_a_mixed_column_loads() {
    let z = Scratch::new();
    for (value, stray, flag) in [
        ("5", "n/a", "--null"),
        ("1.5", "#DIV/0!", "--null"),
        ("5", "USD 5", "--schema"),
        ("2024-12-31", "-", "--null"),
        ("2024-12-31", "31-Dec-24", "--date-format"),
        ("31/12/2024", "31/02/2024", "--schema"),
    ] {
        let words = ["`v`", stray, flag];
        z.fails(REFUSED, "append t {}", &format!("id,v|1,{stray}|2,{value}"), &words);
        let value = if value.len() > 3 { format!("\"{value}\"") } else { value.into() };
        z.file("in.jsonl", format!("{{\"v\":\"{stray}\"}}\n{{\"v\":{value}}}"));
        z.fails(REFUSED, "append t in.jsonl", "", &words);
    }
    z.write("append t {}", "id,a,b,c|1,5,5,n/a|2,n/a,USD 5,-|3,A7,call us,7%");
    z.shows("query t", "1,5,5,n/a|2,n/a,USD 5,-|3,A7,call us,7%");
    z.write("append u {} --null n/a --date-format %d-%b-%y", "n,d|5,31-Dec-24|n/a,n/a|6,");
    z.shows("query u", "5,2024-12-31|\\N,|6,");
}

#[test]
fn typed_numbers_and_long_ones_give_one_type_in_either_order() {
    let z = Scratch::new();
    let long = "0.12345678901234567891";
    for (case, (schema, first, second, shown)) in [
        ("v:float", "7", "10", "1,7.0|2,10.0".into()),
        ("v:timestamp", "D1", "D2", "1,D1 00:00:00|2,D2 00:00:00".into()),
        ("v:float", "0.25", "9007199254740993", "1,0.25|2,9007199254740993.00".into()),
        ("v:float", "0.25", "9007199254740993.5", "1,0.25|2,9007199254740993.50".into()),
        ("v:float", "0.5", long, format!("1,0.50000000000000000000|2,{long}")),
    ]
    .into_iter()
    .enumerate()
    {
        z.write(
            &format!("append s{case} {{}} --schema id:float,{schema}"),
            &format!("id,v|1,{first}"),
        );
        z.run(&format!("query s{case} --output {case}.parquet"));
        let (parquet, text) = (format!("{case}.parquet"), format!("id,v|2,{second}"));
        let days = [(parquet.as_str(), ""), ("{}", text.as_str())];
        for order in [0, 1] {
            for (file, rows) in [days[order], days[1 - order]] {
                z.write(&format!("load h{case}{order} {file} --key id --date D1"), rows);
                z.write(&format!("append p{case}{order} {file} --partition-by id"), rows);
            }
            z.shows(&format!("as-of h{case}{order} D1"), &shown);
            z.shows(&format!("query p{case}{order}"), &shown);
        }
    }
}

#[test]
fn nanoseconds_order_the_facts_of_a_day_and_of_a_sequence() {
    let z = Scratch::new();
    let rows =
        ["late,D1 08:00:00.1234569", "early,D1 08:00:00.1234561", "first,D1 08:00:00.123456"];
    for (table, how) in
        [("a", "--time-column at --time-type date"), ("b", "--date D1 --sequence-column at")]
    {
        z.write(
            &format!("load {table} {{}} --key id {how}"),
            &format!("id,v,at|1,{}|1,{}", rows[0], rows[1]),
        );
        for row in &rows[1..] {
            z.write(&format!("load {table} {{}} --key id {how}"), &format!("id,v,at|1,{row}"));
        }
        z.shows(&format!("query {table}"), "1,late,D1,");
    }
    z.run("verify");
}

#[test]
fn an_empty_json_string_gives_no_column_its_type() {
    let z = Scratch::new();
    let (blank, full) =
        (r#"{"id":1,"n":"","d":"","s":""}"#, r#"{"id":2,"n":5,"d":"31/12/2024","s":"x"}"#);
    z.file("blank.jsonl", blank);
    z.file("full.jsonl", full);
    z.file("both.jsonl", format!("{blank}\n{full}"));
    for (table, files) in [("a", "both"), ("b", "blank full"), ("c", "full blank")] {
        for file in files.split(' ') {
            z.write(&format!("load {table} {file}.jsonl --key id --date D1"), "");
        }
        z.shows(&format!("as-of {table} D1"), "1,,,\"\"|2,5,2024-12-31,x");
    }
}
