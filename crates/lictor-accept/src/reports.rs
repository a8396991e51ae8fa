//! What came of a run, and the files that it is written to.

mod cucumber_json;
mod junit;
mod page;
mod record;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub(crate) use self::record::{Entry, Record, StepOutcome, Verdict};
use crate::{AcceptError, Settings};

type Format = fn(&Record) -> io::Result<Vec<u8>>;

const IN_A_DIRECTORY: [(&str, Format); 3] = [
    ("report.html", page::render),
    ("cucumber.json", cucumber_json::render),
    ("junit.xml", junit::render),
];

pub(crate) struct Files(Vec<(PathBuf, File, Format)>);

impl Files {
    /// Empties them, so that a run which is cut short leaves no older report to be believed.
    pub(crate) fn create(settings: &Settings) -> Result<Self, AcceptError> {
        let mut wanted = Vec::new();
        if let Some(directory) = &settings.report {
            fs::create_dir_all(directory).map_err(unusable(directory))?;
            wanted.extend(IN_A_DIRECTORY.map(|(name, format)| (directory.join(name), format)));
        }
        wanted.extend(settings.junit.clone().map(|path| (path, junit::render as Format)));
        let create = |(path, format): (PathBuf, Format)| {
            let file = File::create(&path).map_err(unusable(&path))?;
            Ok((path, file, format))
        };
        wanted.into_iter().map(create).collect::<Result<_, _>>().map(Self)
    }

    pub(crate) fn write(self, record: &Record) -> Result<(), AcceptError> {
        self.0.into_iter().try_for_each(|(path, mut file, format)| {
            format(record).and_then(|bytes| file.write_all(&bytes)).map_err(unusable(&path))
        })
    }
}

pub(crate) fn unusable(path: &Path) -> impl Fn(io::Error) -> AcceptError {
    move |cause| AcceptError::File { path: path.into(), cause }
}

/// `text` with all spelled out that would act on a terminal, break XML, hide, or reorder it.
pub(crate) fn legible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        // The standard library knows what is printable. After a letter, it leaves accents alone.
        let is_hidden = match letter.is_ascii() {
            true => letter.is_ascii_control() && letter != '\n',
            false => format!("a{letter}").escape_debug().nth(1) == Some('\\'),
        };
        if is_hidden { shown.extend(letter.escape_default()) } else { shown.push(letter) }
    }
    shown
}
