//! Carries a WebSocket's messages: secrets are taken out of those that come, and no token goes.

use std::borrow::Cow;
use std::time::Duration;

use bytes::Bytes;
use futures_util::{Sink, SinkExt, Stream, StreamExt};
use lictor_core::{BoxError, Scrubber, Secrets};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::protocol::{CloseFrame, Role, WebSocketConfig};
use tokio_tungstenite::tungstenite::{Error, Message};

use super::channel::Traffic;
use crate::client::Io;

/// A message is held whole, to be searched.
const LARGEST_MESSAGE: usize = 16 << 20;
const READ_BUFFER: usize = 16 << 10;
const LARGEST_CONTROL: usize = 123;
const FAREWELL_WAIT: Duration = Duration::from_secs(5);

pub(super) async fn carry(
    mut socket: impl AsyncRead + AsyncWrite + Unpin,
    server: Io,
    traffic: &Traffic,
    secrets: &Secrets,
) -> Result<(), BoxError> {
    let limits = WebSocketConfig::default()
        .read_buffer_size(READ_BUFFER)
        .max_write_buffer_size(2 * LARGEST_MESSAGE)
        .max_message_size(Some(LARGEST_MESSAGE));
    let client = WebSocketStream::from_raw_socket(&mut socket, Role::Server, Some(limits)).await;
    let server = WebSocketStream::from_raw_socket(server, Role::Client, Some(limits)).await;
    let ((mut to_client, mut from_client), (mut to_server, mut from_server)) =
        (client.split(), server.split());
    let out = pass(&mut from_client, &mut to_server, |message| {
        traffic.note(&traffic.sent, message.len());
        crate::guard::refuse_token(&message.clone().into_data(), &secrets.scrubber())?;
        Ok(message)
    });
    let back = pass(&mut from_server, &mut to_client, |message| {
        traffic.note(&traffic.received, message.len());
        Ok(scrubbed(message, &secrets.scrubber()))
    });
    tokio::select! { ended = out => ended?, ended = back => ended? }

    // One end has closed and the other has been told. Reading on lets both finish that exchange.
    let farewell = futures_util::future::join(from_client.count(), from_server.count());
    drop(tokio::time::timeout(FAREWELL_WAIT, farewell).await);
    // Dropped without this, the connection is reset, which can lose the closing message.
    drop(to_client);
    drop(tokio::time::timeout(FAREWELL_WAIT, socket.shutdown()).await);
    Ok(())
}

/// Passes messages on, up to and with the closing one. Any other end is an error, and sends none.
async fn pass(
    from: &mut (impl Stream<Item = Result<Message, Error>> + Unpin),
    to: &mut (impl Sink<Message, Error = Error> + Unpin),
    check: impl Fn(Message) -> Result<Message, BoxError>,
) -> Result<(), BoxError> {
    loop {
        match check(from.next().await.ok_or("the connection ended")??)? {
            // Each ping is answered here as well as passed on, so its pong has been given.
            Message::Pong(_) => {}
            // The other end may be closing at the same moment.
            last @ Message::Close(_) => return to.send(last).await.or(Ok(())),
            message => to.send(message).await?,
        }
    }
}

fn scrubbed(message: Message, scrubber: &Scrubber) -> Message {
    let data = message.clone().into_data();
    let Cow::Owned(clean) = scrubber.bytes(&data) else { return message };
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    match message {
        Message::Text(_) => Message::text(text(&clean)),
        Message::Ping(_) => Message::Ping(Bytes::new()),
        Message::Pong(_) => Message::Pong(Bytes::new()),
        Message::Close(frame) => Message::Close(frame.map(|frame| {
            let reason = Some(text(&clean)).filter(|reason| reason.len() <= LARGEST_CONTROL);
            CloseFrame { reason: reason.unwrap_or_default().into(), ..frame }
        })),
        Message::Binary(_) | Message::Frame(_) => Message::binary(clean),
    }
}
