use std::sync::mpsc;

use zstore::Result;
use zstore_formats::{ReadOptions, TotalsRow};

use super::scratch::{Scratch, assert_refused, read, rows, show};

/// Lines stand between `/`.
fn csv_with(options: ReadOptions, lines: &str) -> Result<String> {
    read("in.csv", lines.replace('/', "\n"), &options)
}

fn csv(lines: &str) -> Result<String> {
    csv_with(ReadOptions::new(), lines)
}

#[test]
fn a_title_or_metadata_is_skipped() {
    for title in [
        "Parts",
        "Parts/",
        "Parts,/,",
        "Parts/by \"SKU\"",
        "Parts, all, May/",
        "Report,Parts/",
        "# Exported: May 1, 2024/# Source: Oslo",
        "Exported,2024-05-01",
    ] {
        assert_eq!(
            csv(&format!("{title}/sku,label/7,a/8,b")).unwrap(),
            "sku|label / 7|a / 8|b",
            "{title}"
        );
    }
    assert_eq!(csv("Prices, May/id;price/1;1,5/2;2,5").unwrap(), "id|price / 1|1,5 / 2|2,5");
    assert_eq!(csv("Our people/a,b,c/x,y,z").unwrap(), "a|b|c / x|y|z");
}

#[test]
fn a_row_is_never_taken_for_the_header() {
    for lines in [
        "name,age/Ann,secret/Bob,3/Cy,4",
        "a,b,c/x,NULL,none/y,1,2",
        "id,,n/A,x,y/1,z,2",
        "land,2023,2024/NO,x,y/SE,1,2/DK,3,4",
    ] {
        let shown =
            csv(lines).or_else(|_| csv_with(ReadOptions::new().skip_rows(0), lines)).unwrap();
        assert_eq!(shown.split(" / ").count(), lines.split('/').count(), "{lines}");
    }
    assert_refused(csv("name/Smith, John/Doe, Jane"), &["line 2"]);
    assert_refused(csv("```csv/a,b/1,2/```"), &["line 4", "Markdown fence"]);
    let units = "item,weight,height/name,kg,cm/a,1,2";
    assert_refused(csv(units), &["line 2", "looks like a header"]);
    assert_eq!(csv_with(ReadOptions::new().skip_rows(1), units).unwrap(), "name|kg|cm / a|1|2");
    assert_refused(csv("name,city/Ann,Oslo//id,n/1,5"), &["line 4", "looks like a header"]);
}

#[test]
fn a_repeated_header_is_skipped() {
    assert_eq!(csv("id,n/1,5/id,n\r/2,6/\u{feff}id,n/id,7").unwrap(), "id|n / 1|5 / 2|6 / id|7");
    assert_eq!(csv("name/name").unwrap(), "name / name");
}

#[test]
fn a_last_row_of_sums_is_skipped() {
    for totals in ["Total,,11,0.3", "合计,,11,", "Grand Total:,,,$0.30", "Total parts,,11,0.3"] {
        let shown = csv(&format!("id,v,n,x/A,a,5,0.1/B,b,6,0.2/{totals}//")).unwrap();
        assert_eq!(shown, "id|v|n|x / A|a|5|0.1 / B|b|6|0.2", "{totals}");
    }
    assert_eq!(csv("id;x/A;1.000,5/B;-2/Summe;998,5").unwrap(), "id|x / A|1.000,5 / B|-2");
    assert_eq!(csv("id,n,x/A,1,1/B,1,1/C,1,2/,3,4").unwrap(), "id|n|x / A|1|1 / B|1|1 / C|1|2");
}

#[test]
fn a_last_row_that_may_be_real_is_kept_or_refused() {
    for (last, shown) in [("Total,France,9", "Total|France|9"), ("Other,,11", "Other|~|11")] {
        assert!(csv(&format!("id,v,n/A,a,5/B,b,6/{last}")).unwrap().ends_with(shown));
    }
    assert_eq!(csv("id,n/A,5/Total,5/B,6").unwrap(), "id|n / A|5 / Total|5 / B|6");
    for last in ["Total,France,11", "Total,,12", ",,11"] {
        let lines = format!("id,v,n/A,a,5/B,b,6/{last}");
        assert_refused(csv(&lines), &["line 4", "totals"]);
        let count = |choice| {
            csv_with(ReadOptions::new().totals_row(choice), &lines).unwrap().matches(" / ").count()
        };
        assert_eq!([count(TotalsRow::Skip), count(TotalsRow::Keep)], [2, 3]);
    }
}

#[test]
fn each_skip_is_noted_once_however_the_file_is_read() {
    let (scratch, (sender, notes)) = (Scratch::new(), mpsc::channel());
    let options = ReadOptions::new().warnings(move |note| sender.send(note.to_owned()).unwrap());
    let text = format!("Stock\n\nid,n\n{}id,n\nTotal,2000\n\n", "A,2\n".repeat(1000));
    let source = zstore_formats::open([scratch.file("in.csv", text)], &options).unwrap().remove(0);
    for batch_bytes in [1, 1 << 20] {
        assert_eq!(rows(&*source, batch_bytes).unwrap().len(), 1000);
    }
    let notes: Vec<_> = notes.try_iter().collect();
    assert_eq!(notes.len(), 3, "{notes:?}");
    for (note, words) in notes.iter().zip(["on line 3", "1004: the header", "1005: the last row"]) {
        assert!(note.contains(words), "{note}");
    }
}

#[test]
fn a_folder_leaves_out_lock_files_and_unfinished_downloads() {
    let scratch = Scratch::new();
    for name in ["p=a.tmp/in.csv", "~$in.xlsx", "b.csv.part", "c.TMP", "d.csv.crdownload"] {
        scratch.file(name, "a\n1");
    }
    let sources = zstore_formats::open([scratch.0.path()], &ReadOptions::new()).unwrap();
    let shown: Vec<_> = sources.iter().map(|source| show(&**source).unwrap()).collect();
    assert_eq!(shown, ["a|p / 1|a.tmp"]);
}

#[test]
fn a_column_of_ids_shows_the_header_below_a_title_of_its_width() {
    assert_eq!(csv("Report,Sales/id,v/1,a/2,b").unwrap(), "id|v / 1|a / 2|b");
    assert_eq!(csv("Report,Sales,May/Order ID,v,n/1,a,5").unwrap(), "Order ID|v|n / 1|a|5");
    assert_refused(csv("By,Ann/For,Bob/id,v/1,a/2,b"), &["line 3", "looks like a header"]);
}

#[test]
fn totals_in_other_digits_or_of_rounded_numbers_are_no_row() {
    assert_eq!(csv("id,n/A,５/B,–2/合计,３").unwrap(), "id|n / A|５ / B|–2");
    assert_refused(csv("id,n/A,0.33/B,0.33/Total,0.67"), &["line 4", "totals"]);
}

#[test]
fn a_title_of_words_as_wide_as_the_rows_is_never_the_header() {
    for title in ["Report,Sales,May", "Stock, all shops, spring", "Report,Sales,May/"] {
        let shown = csv(&format!("{title}/name,qty,city/Ann,3,Oslo/Bob,4,Rome")).unwrap();
        assert_eq!(shown, "name|qty|city / Ann|3|Oslo / Bob|4|Rome", "{title}");
    }
    assert_eq!(csv("Staff,Oslo//name,city/Ann,Oslo").unwrap(), "name|city / Ann|Oslo");
    for lines in ["Report,Sales/who,visits/Ann,3/Bob,4", "Staff,Oslo/name,city/Ann,Oslo"] {
        assert_refused(csv(lines), &["line 2", "--skip-rows 1"]);
    }
}

#[test]
fn a_blank_line_below_the_header_loses_no_row() {
    let shown = csv("name,age//Ann,secret/Bob,3/Cy,4").unwrap();
    assert_eq!(shown, "name|age / Ann|secret / Bob|3 / Cy|4");
    for lines in ["who,n//Ann,secret/Bob,3", "a,b,c//Ann,x,y/Bob,3,4", ",town//Ann,Oslo/Bob,Rome"] {
        assert_refused(csv(lines), &["line 3", "--skip-rows 0"]);
    }
}

#[test]
fn each_page_may_repeat_the_title_and_restyle_the_header() {
    for title in ["Stock page #", "Stock page #,,", "Stock,all,shops"] {
        let [first, second] = ["1", "12"].map(|page| title.replace('#', page));
        let lines = format!("{first}/id,größe,last_n/1,5,a/{second}/ID,GRÖßE,Last N/2,6,b");
        assert_eq!(csv(&lines).unwrap(), "id|größe|last_n / 1|5|a / 2|6|b", "{title}");
    }
    assert_eq!(csv("A,B/a,b").unwrap(), "A|B / a|b");
}

#[test]
fn totals_go_with_their_footer_wherever_the_batches_end() {
    let scratch = Scratch::new();
    for footer in ["\nPrinted by Ann", "Source:,shop,\n,,\nEnd of report,,\n"] {
        for count in 35..45 {
            let text = format!("id,v,n\n{}Total,,{}\n{footer}", "A,a,2\n".repeat(count), 2 * count);
            assert_eq!(rows(&*scratch.open("in.csv", text), 1).unwrap().len(), count, "{footer}");
        }
    }
    assert_refused(csv("id,v,n/A,a,5/B,b,6/Total,,11/C,,"), &["line 4", "--totals-row"]);
    assert_refused(csv("id,v,n/A,a,5/B,b,6/Printed by Ann"), &["line 4", "1 cell"]);
}

#[test]
fn metadata_above_columns_of_only_text_is_not_the_header() {
    for title in ["Exported,2024-05-01", "Created,2024-05-01"] {
        assert_eq!(csv(&format!("{title}/id,name/a,Ann")).unwrap(), "id|name / a|Ann", "{title}");
    }
    assert_refused(csv("Report,Staff/Exported,2024-05-01/id,name/a,Ann"), &["--skip-rows 2"]);
    assert_refused(csv("Staff list,By Ann,Secret/id,first,town/a,Ann,Oslo"), &["--skip-rows 1"]);
    for lines in [
        "who,2024-05-01/Ann,off/Bob,on",
        "locale,language/id,Indonesian/it,Italian",
        "Source field,Type/id,int/name,text",
    ] {
        assert_eq!(csv(lines).unwrap(), lines.replace(',', "|").replace('/', " / "));
    }
}
