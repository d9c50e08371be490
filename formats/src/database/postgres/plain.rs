//! A connection without TLS, over which the bare password cannot be sent.
//!
//! The driver sends the bare password to any server that asks for it, and has no setting against
//! that. Its one hook on the socket is the TLS connector, so [`Plain`] takes that place. It must be
//! used with direct negotiation, in which the driver does not first ask the server for TLS.

use std::convert::Infallible;
use std::future::{Ready, ready};
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};

use postgres::Socket;
use postgres::tls::{ChannelBinding, MakeTlsConnect, TlsConnect, TlsStream};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use crate::database::session::BARE_PASSWORD;

#[derive(Clone)]
pub(super) struct Plain {
    /// The message that would carry the password.
    forbidden: Vec<u8>,
}

impl Plain {
    pub fn new(password: &str) -> Self {
        // The length counts itself and the closing zero.
        let length = (password.len() as u32 + 5).to_be_bytes();
        Self { forbidden: [b"p", &length[..], password.as_bytes(), b"\0"].concat() }
    }
}

impl MakeTlsConnect<Socket> for Plain {
    type Stream = PlainStream;
    type TlsConnect = Self;
    type Error = Infallible;

    fn make_tls_connect(&mut self, _: &str) -> Result<Self, Infallible> {
        Ok(self.clone())
    }
}

impl TlsConnect<Socket> for Plain {
    type Stream = PlainStream;
    type Error = Infallible;
    type Future = Ready<Result<PlainStream, Infallible>>;

    fn connect(self, socket: Socket) -> Self::Future {
        ready(Ok(PlainStream { socket, forbidden: self.forbidden }))
    }
}

pub(super) struct PlainStream {
    socket: Socket,
    forbidden: Vec<u8>,
}

impl TlsStream for PlainStream {
    fn channel_binding(&self) -> ChannelBinding {
        ChannelBinding::none()
    }
}

impl AsyncRead for PlainStream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_read(context, buffer)
    }
}

impl AsyncWrite for PlainStream {
    /// While it logs in, the driver offers each message whole and by itself.
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        if bytes.starts_with(&self.forbidden) {
            return Poll::Ready(Err(io::Error::other(BARE_PASSWORD)));
        }
        Pin::new(&mut self.socket).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(context)
    }
}
