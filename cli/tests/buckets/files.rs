//! Sources, outputs, exports and mirrors in a bucket.

use zstore_storage::bucket::{Bucket, Condition};

use super::Place;
use crate::harness::{REFUSED, USAGE, lines};

fn put(bucket: &dyn Bucket, key: &str, literal: &str) {
    bucket.put(key, lines(literal).into(), &Condition::Always).unwrap();
}

#[test]
fn an_object_is_a_file_and_a_prefix_is_a_folder() {
    let Some(place) = Place::on_minio() else { return };
    let (z, bucket, url) = (place.machine(), place.bucket("in"), &place.url);
    put(&bucket, "dt=2024-05-01/city=A%2FB/0.csv", "id,v|1,a");
    put(&bucket, "dt=2024-05-02/city=C/0.csv", "id,v|1,b|2,b");
    put(&bucket, "dt=2024-05-02/_SUCCESS", "");
    put(&bucket, "dt=2024-05-03_$folder$", "");
    put(&bucket, "_temporary/0.csv", "id,v|9,x");
    put(&place.bucket(""), "in2.csv", "id,v,city|3,c,D");
    z.write(&format!("load t {url}/in --key id --snapshot --date-from-name"), "");
    z.shows("as-of t D1", "1,a,A/B");
    z.write(&format!("load t {url}/in2.csv --date D3"), "");
    z.shows("as-of t D3", "1,b,C|2,b,C|3,c,D");

    z.fails(REFUSED, &format!("load t {url}/i --date D4"), "", &["/i does not exist"]);
    put(&bucket, "bad.csv", "id,v,city|x,d,D");
    z.fails(REFUSED, &format!("load t {url}/in/bad.csv --date D4"), "", &["/in/bad.csv", "line 2"]);
    let rejects = format!("load t {url}/in --date D4 --rejects {url}/in/rejects.csv");
    z.fails(USAGE, &rejects, "", &["into the source"]);

    z.fails(REFUSED, "query t --output s3://tests", "", &["is a folder"]);
    z.run(&format!("as-of t D1 --output {url}/in/out.csv"));
    assert_eq!(bucket.get("out.csv").unwrap().0, lines("id,v,city|1,a,A/B"));
}

#[test]
fn an_export_replaces_only_an_earlier_one() {
    let Some(place) = Place::on_minio() else { return };
    let (z, bucket, url) = (place.machine(), place.bucket("out"), format!("{}/out", place.url));
    let export = format!("export p {url} --partition-by city");
    z.write("overwrite p {}", "id,city|1,A/B|2,C");
    z.write(&export, "");
    z.write("overwrite p {}", "id,city|3,A/B|4,D");
    z.write(&export, "");
    z.write(&format!("overwrite copy {url}"), "");
    z.shows("query copy", "3,A/B|4,D");

    put(&bucket, "_zstore_unfinished", "");
    z.fails(REFUSED, &format!("overwrite copy {url}"), "", &["unfinished export"]);
    z.write(&export, "");
    z.write(&format!("overwrite copy {url}"), "");
    put(&bucket, "city=D/notes.txt", "mine");
    z.fails(REFUSED, &export, "", &["holds", "notes.txt"]);
    z.fails(REFUSED, &format!("export p {}", place.url), "", &["no earlier export"]);
}
