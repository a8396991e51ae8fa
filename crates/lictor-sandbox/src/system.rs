//! The parts of the machine that every program needs.

use std::path::{Path, PathBuf};

const TREES: &[&str] =
    &["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store"];

/// Named one by one, since root owns the rest of `/etc` and needs no capability to read it. The
/// settings of git, pip, npm and Maven are left out too: they often hold a token.
const ETC: &str = "alternatives bash.bashrc ca-certificates crypto-policies debian_version fonts \
    gai.conf group host.conf hosts inputrc ld.so.cache ld.so.conf ld.so.conf.d locale.alias \
    localtime magic mime.types nsswitch.conf os-release passwd perl pki/ca-trust pki/java \
    pki/tls/cert.pem pki/tls/certs pki/tls/openssl.cnf protocols services shells ssl/cert.pem \
    ssl/certs ssl/openssl.cnf terminfo timezone";

/// Directories of `/etc` whose names end in a version.
const VERSIONED: &[&str] = &["java", "python3", "ld-musl-"];

/// The default of [`Spec::system`](crate::Spec::system): those of the usual paths that existed
/// when it was first asked for.
pub fn system_paths() -> Vec<PathBuf> {
    static FOUND: std::sync::OnceLock<Vec<PathBuf>> = std::sync::OnceLock::new();
    FOUND.get_or_init(find).clone()
}

fn find() -> Vec<PathBuf> {
    let etc = Path::new("/etc");
    let versioned = etc.read_dir().into_iter().flatten().flatten().filter(|entry| {
        VERSIONED.iter().any(|stem| entry.file_name().to_string_lossy().starts_with(stem))
    });
    (TREES.iter().map(PathBuf::from))
        .chain(ETC.split_whitespace().map(|name| etc.join(name)))
        .chain(versioned.map(|entry| entry.path()))
        .filter(|path| path.exists())
        .collect()
}
