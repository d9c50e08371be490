//! Database sources, against real servers. `.ci/servers cargo test` runs all of these.

mod certificates;
mod connections;
mod logins;
mod mariadb;
mod postgresql;
mod reading;
mod sqlite;
mod urls;
mod whole;
