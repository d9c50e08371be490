//! A server on loopback that answers as a test tells it to.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use super::Place;

pub const KEY: &str = "MADEUPKEY";
pub const SECRET: &str = "made-up-secret";

pub struct Request {
    pub method: String,
    pub target: String,
    pub headers: String,
    pub body: Vec<u8>,
}

/// A status and a body, or `None` to hang up.
pub type Reply = Option<(u16, Vec<u8>)>;

pub fn error(status: u16, code: &str, message: &str) -> Reply {
    Some((status, format!("<Error><Code>{code}</Code><Message>{message}</Message></Error>").into()))
}

pub fn serve(answer: impl FnMut(Request) -> Reply + Send + 'static) -> Place {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let place = Place::new(&format!("http://{}", listener.local_addr().unwrap()), KEY, SECRET);
    let answer = Arc::new(Mutex::new(answer));
    thread::spawn(move || {
        for stream in listener.incoming() {
            let answer = Arc::clone(&answer);
            thread::spawn(move || exchange(stream?, |request| answer.lock().unwrap()(request)));
        }
    });
    place
}

fn exchange(mut stream: TcpStream, answer: impl FnOnce(Request) -> Reply) -> io::Result<()> {
    let (mut reader, mut headers) = (BufReader::new(&stream), String::new());
    while reader.read_line(&mut headers)? > "\r\n".len() {}
    let length = headers.lines().find_map(|line| line.strip_prefix("content-length: "));
    let mut body = vec![0; length.map_or(0, |own| own.parse().unwrap())];
    reader.read_exact(&mut body)?;
    let mut words = headers.split(' ').map(String::from);
    let Some((method, target)) = words.next().zip(words.next()) else { return Ok(()) };
    let Some((status, body)) = answer(Request { method, target, headers, body }) else {
        return Ok(());
    };
    write!(
        stream,
        "HTTP/1.1 {status} -\r\ncontent-length: {}\r\netag: \"1\"\r\nconnection: close\r\n\
         last-modified: Wed, 01 May 2024 00:00:00 GMT\r\n\r\n",
        body.len()
    )?;
    stream.write_all(&body)
}
