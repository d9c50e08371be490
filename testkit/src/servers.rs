//! A fresh database on a server that `.ci/servers` started.

use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, process, thread};

use mysql::prelude::Queryable;

/// The URL of a server. Without one, it says that the test is left out.
pub fn server(variable: &str) -> Option<String> {
    let url = env::var(variable).ok();
    if url.is_none() {
        let test = thread::current().name().unwrap_or_default().to_owned();
        let notice = format!("LEFT OUT {test}: no {variable}; run `.ci/servers cargo test`\n");
        // The harness captures `eprintln!`, but not the stream itself.
        io::stderr().write_all(notice.as_bytes()).unwrap();
    }
    url
}

pub struct Database {
    pub url: String,
    client: Client,
}

enum Client {
    Mysql(mysql::Conn),
    Postgres(Box<postgres::Client>),
}

impl Database {
    pub fn mysql() -> Option<Self> {
        Self::create("ZSTORE_TEST_MYSQL", "mysql")
    }

    pub fn postgres() -> Option<Self> {
        Self::create("ZSTORE_TEST_POSTGRES", "postgres")
    }

    /// On a server that no other test uses.
    pub fn spare_postgres() -> Option<Self> {
        Self::create("ZSTORE_TEST_SPARE_POSTGRES", "postgres")
    }

    pub fn on_each_server() -> impl Iterator<Item = Self> {
        [Self::mysql, Self::postgres].into_iter().filter_map(|create| create())
    }

    fn create(variable: &str, first_database: &str) -> Option<Self> {
        static CREATED: AtomicUsize = AtomicUsize::new(0);
        let server = server(variable)?;
        let name = format!("test_{}_{}", process::id(), CREATED.fetch_add(1, Ordering::Relaxed));
        Self::connect(&format!("{server}/{first_database}"))
            .run(&format!("CREATE DATABASE {name}"));
        Some(Self::connect(&format!("{server}/{name}")))
    }

    pub fn connect(url: &str) -> Self {
        let client = if url.starts_with("mysql") {
            Client::Mysql(mysql::Conn::new(&*format!("{url}?prefer_socket=false")).unwrap())
        } else {
            Client::Postgres(postgres::Client::connect(url, postgres::NoTls).unwrap().into())
        };
        Self { url: url.into(), client }
    }

    /// Whichever of two texts is for this server.
    pub fn pick<'a>(&self, mysql: &'a str, postgres: &'a str) -> &'a str {
        if matches!(self.client, Client::Mysql(_)) { mysql } else { postgres }
    }

    #[track_caller]
    pub fn run(&mut self, statements: &str) {
        match &mut self.client {
            // One at a time, since the driver reports only the first statement's error.
            Client::Mysql(client) => {
                statements.split(";\n").for_each(|sql| client.query_drop(sql).unwrap());
            }
            Client::Postgres(client) => client.batch_execute(statements).unwrap(),
        }
    }

    /// Makes a table `t(id, name)` with the keys from 1 to `rows`, and 200 bytes in each name.
    pub fn fill(&mut self, rows: usize) {
        let (mysql, postgres) = (format!("seq_1_to_{rows}"), format!("generate_series(1, {rows})"));
        self.run(&format!(
            "CREATE TABLE t (id int PRIMARY KEY, name text);
             INSERT INTO t SELECT seq, repeat('x', 200) FROM {} AS seq",
            self.pick(&mysql, &postgres)
        ));
    }

    /// Makes a user who may read the tables made so far, and gives that user's URL.
    pub fn user(&mut self, name: &str) -> String {
        let password = self.password();
        let mysql = format!(
            "CREATE OR REPLACE USER {name} IDENTIFIED BY '{password}';\nGRANT SELECT ON * TO {name}"
        );
        let postgres = format!(
            "DO $$ BEGIN CREATE USER {name} PASSWORD '{password}';
             EXCEPTION WHEN duplicate_object THEN END $$;
             GRANT SELECT ON ALL TABLES IN SCHEMA public TO {name}"
        );
        self.run(self.pick(&mysql, &postgres));
        self.url.replacen("tester", name, 1)
    }

    pub fn password(&self) -> &str {
        self.url.split([':', '@']).nth(2).unwrap()
    }
}
