//! A client's socket, whose way of ending tells a whole stream from a broken one.
#![allow(clippy::disallowed_types, reason = "the proxy's socket adapter")]

use std::io::{self, IoSlice};
use std::os::fd::AsFd;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll};
use std::time::Duration;

use rustix::net::sockopt::set_socket_linger;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::runtime::Handle;
use tokio_util::task::task_tracker::TaskTrackerToken;

/// How long the rest of a refused upload is read and dropped. Closing on it would reset the
/// connection, and the client would never see the refusal.
const LINGER: Duration = Duration::from_secs(2);

/// Tells a socket that from now on only its end marks the end of what it carries.
#[derive(Clone, Default)]
pub(super) struct Unframed(Arc<AtomicBool>);

impl Unframed {
    pub(super) fn begin(&self) {
        self.0.store(true, Relaxed);
    }
}

/// Once unframed, it ends with a reset unless it is shut down first, even if the host is killed.
pub(super) struct Socket {
    stream: TcpStream,
    unframed: Unframed,
    resets: bool,
    is_shut_down: bool,
    /// Its place among the open connections.
    _place: TaskTrackerToken,
}

impl Socket {
    pub(super) fn new(stream: TcpStream, unframed: Unframed, place: TaskTrackerToken) -> Self {
        drop(stream.set_nodelay(true));
        Self { stream, unframed, resets: false, is_shut_down: false, _place: place }
    }

    fn writing(&mut self) -> io::Result<Pin<&mut TcpStream>> {
        if !self.resets && self.unframed.0.load(Relaxed) {
            set_socket_linger(&self.stream, Some(Duration::ZERO))?;
            self.resets = true;
        }
        Ok(Pin::new(&mut self.stream))
    }
}

impl AsyncRead for Socket {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(cx, buffer)
    }
}

impl AsyncWrite for Socket {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.writing()?.poll_write(cx, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        self.writing()?.poll_write_vectored(cx, slices)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        if self.resets {
            set_socket_linger(&self.stream, None)?;
        }
        self.is_shut_down = true;
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        let has_ended = matches!(self.stream.try_read(&mut [0]), Ok(0));
        if self.is_shut_down
            && !has_ended
            && let Ok(runtime) = Handle::try_current()
            && let Ok(second) = self.stream.as_fd().try_clone_to_owned()
        {
            runtime.spawn(tokio::time::timeout(LINGER, async {
                tokio::io::copy(&mut TcpStream::from_std(second.into())?, &mut tokio::io::sink())
                    .await
            }));
        }
    }
}
