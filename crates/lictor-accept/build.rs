//! Embeds every feature file, so that an installed binary carries its own specification.
#![allow(clippy::disallowed_methods, reason = "a build script reads the source tree")]

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Cargo watches a directory with all that is under it, so a new file counts as a change.
    println!("cargo::rerun-if-changed=features");
    let mut paths = Vec::new();
    collect(Path::new("features"), &mut paths)?;
    paths.sort();
    let entry = |path: &PathBuf| {
        format!("({path:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {path:?}))),")
    };
    let list = format!("&[{}]", String::from_iter(paths.iter().map(entry)));
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("features.rs"), list)?)
}

fn collect(directory: &Path, paths: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(directory)? {
        let path = entry?.path();
        if path.is_dir() {
            collect(&path, paths)?;
        } else if path.extension().is_some_and(|extension| extension == "feature") {
            paths.push(path);
        }
    }
    Ok(())
}
