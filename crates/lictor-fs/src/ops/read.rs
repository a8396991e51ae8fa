//! Reads one page of a file.

use base64::prelude::{BASE64_STANDARD, Engine};
use lictor_core::Failure;

use super::Job;
use super::redact::{LineEnds, Window, read_at};
use crate::disk::OpenFile;
use crate::failure::At;
use crate::{Encoding, FilePage};

const DEFAULT_PAGE: u64 = 256 << 10;
const LARGEST_PAGE: u64 = 1 << 20;
/// How much of its start decides whether a file is text.
const SAMPLE: usize = 8 << 10;

pub(super) fn page(
    job: Job<'_>,
    OpenFile { file, stat }: &OpenFile,
    offset: u64,
    limit: Option<u64>,
) -> Result<FilePage, Failure> {
    let (size, limit) = (stat.size, limit.unwrap_or(DEFAULT_PAGE).min(LARGEST_PAGE));
    let start = offset.min(size);
    let mut window =
        Window::read(file, start..size.min(start + limit), job.scrubber).at(job.at())?;
    let is_text = starts_as_text(&read_at(file, 0, SAMPLE).at(job.at())?);
    if is_text {
        window.align_to_characters();
    }
    let (bytes, range) = window.redact(job.scrubber, LineEnds::Dropped);
    let (content, encoding) = match str::from_utf8(&bytes) {
        Ok(text) if is_text && !text.contains('\0') => (text.to_owned(), Encoding::Utf8),
        _ => (BASE64_STANDARD.encode(&bytes), Encoding::Base64),
    };
    // A file that has shrunk meanwhile gives nothing, and that must end the paging.
    let next_offset = (range.end < size && range.end > start).then_some(range.end);
    let truncated = next_offset.is_some();
    Ok(FilePage { content, encoding, offset: range.start, size, truncated, next_offset })
}

fn starts_as_text(sample: &[u8]) -> bool {
    let is_only_cut = |error: std::str::Utf8Error| error.error_len().is_none();
    !sample.contains(&0)
        && str::from_utf8(sample).err().is_none_or(|it| is_only_cut(it) && sample.len() == SAMPLE)
}
