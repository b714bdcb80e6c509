//! Writes messages to standard output, one at a time.

use std::{io, mem, sync::Arc};

use rmcp::{
    ErrorData,
    model::{ContentBlock, JsonRpcMessage, ServerJsonRpcMessage, ServerResult},
};
use tokio::{
    io::{AsyncWrite, AsyncWriteExt},
    sync::Mutex,
};

use crate::base::output::MAX_REPLY_BYTES;

/// How an image's data is spelled in a message from which it has been taken.
const TAKEN_DATA: &[u8] = br#""data":"""#;

#[derive(Clone)]
pub(super) struct Stdout(pub Arc<Mutex<Box<dyn AsyncWrite + Send + Unpin>>>);

impl Stdout {
    /// Returns once all that was sent before has been written.
    pub async fn drained(&self) {
        drop(self.0.lock().await);
    }

    pub async fn send(self, mut message: ServerJsonRpcMessage) -> io::Result<()> {
        let mut output = self.0.lock().await;
        let image = take_image(&mut message).unwrap_or_default();
        let mut line = serde_json::to_vec(&message)?;
        if line.len() + image.len() > MAX_REPLY_BYTES {
            let id = match message {
                JsonRpcMessage::Response(response) => Some(response.id),
                JsonRpcMessage::Error(error) => error.id,
                // A watcher's outcome is still to be had from `wait`.
                _ => return Ok(()),
            };
            let error =
                ErrorData::internal_error("The reply would be over 10 MiB. Ask for less.", None);
            line = serde_json::to_vec(&ServerJsonRpcMessage::error(error, id))?;
        }
        line.push(b'\n');
        match (!image.is_empty()).then(|| memchr::memmem::find(&line, TAKEN_DATA)).flatten() {
            Some(start) => {
                let (before, after) = line.split_at(start + TAKEN_DATA.len() - 1);
                for part in [before, image.as_bytes(), after] {
                    output.write_all(part).await?;
                }
            }
            None => output.write_all(&line).await?,
        }
        output.flush().await
    }
}

/// Takes the data out of a result's first image, to be written as it is. Escaping and
/// copying those megabytes would be a third of a capture's time.
fn take_image(message: &mut ServerJsonRpcMessage) -> Option<String> {
    let JsonRpcMessage::Response(response) = message else { return None };
    let ServerResult::CallToolResult(result) = &mut response.result else { return None };
    let block = result.content.iter_mut().find(|block| block.as_text().is_none())?;
    let ContentBlock::Image(image) = block else { return None };
    is_plain(image.data.as_bytes()).then(|| mem::take(&mut image.data))
}

/// Whether the text has no quote, backslash or control character. Some non-ASCII text counts as
/// not plain, which only means that it is escaped in the usual way.
fn is_plain(text: &[u8]) -> bool {
    const BIT_6_OF_EACH: u64 = 0x4040_4040_4040_4040;
    // Only the control characters have neither bit 5 nor bit 6, which shows in eight bytes at once.
    let is_printable = |word: u64| (word | word << 1) & BIT_6_OF_EACH == BIT_6_OF_EACH;
    let (words, rest) = text.as_chunks();
    words.iter().all(|word| is_printable(u64::from_ne_bytes(*word)))
        && rest.iter().all(|byte| *byte >= b' ')
        && memchr::memchr2(b'"', b'\\', text).is_none()
}

#[test]
fn text_is_plain_if_json_spells_it_as_it_is() {
    for (character, place) in (0..128u8).flat_map(|it| (0..11).map(move |place| (it, place))) {
        let mut text = *b"QUJDREVGR0g";
        text[place] = character;
        let json = serde_json::to_vec(str::from_utf8(&text).unwrap()).unwrap();
        assert_eq!(is_plain(&text), json.len() == text.len() + 2, "{character} at {place}");
    }
}
