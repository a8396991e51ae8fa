//! What a check needs done inside and a shell cannot do alone. The launcher's executable does it.

use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::net::{TcpStream, UdpSocket};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixDatagram, UnixStream};
use std::time::Duration;

/// Longer than any check, so that a process that should have been killed fails it, and then ends.
const LINGER: Duration = Duration::from_secs(120);

pub(crate) fn run(words: &[OsString]) -> i32 {
    let words: Vec<&str> = words.iter().filter_map(|word| word.to_str()).collect();
    i32::from(
        perform(&words).inspect_err(|error| eprintln!("{}: {error}", words.join(" "))).is_err(),
    )
}

fn perform(words: &[&str]) -> io::Result<()> {
    match *words {
        ["linger"] => std::thread::sleep(LINGER),
        ["detach"] => {
            rustix::process::setsid()?;
            io::stdout().write_all(b"ready\n")?;
            std::thread::sleep(LINGER);
        }
        ["hold", mebibytes, milliseconds] => {
            let held = vec![1u8; number(mebibytes)? << 20];
            std::thread::sleep(Duration::from_millis(number(milliseconds)? as u64));
            std::hint::black_box(held);
        }
        ["fill", path, kibibytes] => fs::write(path, vec![1u8; number(kibibytes)? << 10])?,
        ["rename", from, to] => fs::rename(from, to)?,
        ["link", from, to] => fs::hard_link(from, to)?,
        ["remove", path] => fs::remove_file(path)?,
        ["list", path] => drop(fs::read_dir(path)?),
        ["chmod", path] => fs::set_permissions(path, Permissions::from_mode(0o751))?,
        ["fchmod", path] => fs::File::open(path)?.set_permissions(Permissions::from_mode(0o751))?,
        ["tcp", address] => TcpStream::connect(address)?.write_all(b"hello")?,
        ["udp", address] => drop(UdpSocket::bind("127.0.0.1:0")?.send_to(b"hello", address)?),
        ["unix", path] => drop(UnixStream::connect(path)?),
        ["datagram", path] => drop(UnixDatagram::pair()?.0.send_to(b"hello", path)?),
        ["pair"] => drop(UnixStream::pair()?),
        #[cfg(target_os = "linux")]
        ["abstract", name] => {
            use std::os::linux::net::SocketAddrExt;
            UnixStream::connect_addr(&std::os::unix::net::SocketAddr::from_abstract_name(name)?)?;
        }
        _ => return Err(io::ErrorKind::InvalidInput.into()),
    }
    Ok(())
}

fn number(word: &str) -> io::Result<usize> {
    word.parse::<u16>().map(usize::from).map_err(io::Error::other)
}
