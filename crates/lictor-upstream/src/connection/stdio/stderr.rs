//! Copies a child's standard error to the log: scrubbed, and bounded in length and rate.

use std::sync::Arc;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::process::ChildStderr;
use tokio::time::Instant;

use crate::connection::Switchboard;

const LONGEST_LINE: usize = 2 << 10;
const LINES_A_WINDOW: usize = 100;
const WINDOW: Duration = Duration::from_secs(10);

pub(super) async fn log(mut errors: ChildStderr, board: Arc<Switchboard>) {
    let mut log = Log { upstream: &board.name, line: Vec::new(), since: Instant::now(), count: 0 };
    let (mut chunk, mut pending) = (vec![0; 8 << 10], Vec::new());
    // Scrubbed before it is split or cut, since a secret may span lines or straddle the cut.
    while let Ok(read @ 1..) = errors.read(&mut chunk).await {
        pending.extend(&chunk[..read]);
        let scrubber = board.secrets.scrubber();
        let settled = scrubber.settled(&pending);
        log.write(&scrubber.bytes(&pending[..settled]));
        pending.drain(..settled);
    }
    log.write(&board.secrets.scrubber().bytes(&pending));
    log.end_line();
}

struct Log<'a> {
    upstream: &'a str,
    line: Vec<u8>,
    since: Instant,
    count: usize,
}

impl Log<'_> {
    fn write(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            match self.line.len() {
                _ if byte == b'\n' => self.end_line(),
                ..LONGEST_LINE => self.line.push(byte),
                LONGEST_LINE => self.line.extend(b" [cut]"),
                _ => {}
            }
        }
    }

    fn end_line(&mut self) {
        let (upstream, line) = (self.upstream, std::mem::take(&mut self.line));
        if line.trim_ascii().is_empty() {
            return;
        }
        if self.since.elapsed() > WINDOW {
            (self.since, self.count) = (Instant::now(), 0);
        }
        match self.count {
            ..LINES_A_WINDOW => {
                let text = String::from_utf8_lossy(&line).replace(char::is_control, " ");
                tracing::info!(upstream, "standard error: {}", text.trim_end());
            }
            LINES_A_WINDOW => {
                tracing::warn!(upstream, "standard error is too busy; dropping lines")
            }
            _ => {}
        }
        self.count += 1;
    }
}
