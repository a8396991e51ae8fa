//! Where secrets come from, and where they must not end up.

use std::fs;
use std::time::Duration;

use lictor_core::Secrets;
use lictor_layers::{Decision, Secret};
use secrecy::ExposeSecret;
use tempfile::TempDir;

use crate::support::*;

const SECRET: &str = "made-up-bank-secret";

async fn read(secret: &Secret) -> Result<String, String> {
    let revealed = secret.reveal(&Secrets::new()).await;
    revealed.map(|value| value.expose_secret().to_owned()).map_err(|error| error.to_string())
}

#[tokio::test(start_paused = true)]
async fn only_the_raw_service_sees_the_secret() {
    let rig = Rig::new().await;
    rig.bank.outside().secret = Some(Secret::value(SECRET));
    for conduct in [Conduct::Answer, Conduct::Decline, Conduct::BreakOff] {
        rig.bank.outside().conduct = conduct;
        let answer = format!("{:?}", rig.send(pay("friends/a", 1)).await);
        assert!(answer.contains("friends/a [redacted]"), "{answer}");
    }
    assert_eq!(rig.bank.outside().received[0].credential.trim(), SECRET);

    // It is also kept out of the store when an agent or a person writes it.
    let quoting = |to: &str| Payment { memo: SECRET.into(), ..pay(to, 1) };
    rig.send_keyed(quoting("friends/b"), SECRET).await.unwrap_err();
    let refusal = rig.send(quoting(&format!("strangers/{SECRET}"))).await.unwrap_err();
    assert!(!refusal.to_string().contains(SECRET));
    let parked = rig.park(quoting("shops/a")).await;
    rig.decide("ann", parked, Decision::deny().reason(SECRET)).await.unwrap();

    let files =
        ["lictor.db", "lictor.db-wal"].map(|name| fs::read(rig.dir.path().join(name)).unwrap());
    let stored = String::from_utf8_lossy(&files.concat()).into_owned();
    assert!(stored.contains("[redacted]") && !stored.contains(SECRET));
}

#[tokio::test(start_paused = true)]
async fn a_secret_that_cannot_be_read_fails_the_call_before_it_is_sent() {
    let rig = Rig::new().await;
    rig.bank.outside().secret = Some(Secret::file(rig.dir.path().join("missing")));
    assert_eq!(told(&rig.send(pay("friends/a", 1)).await), "failed");
    assert_eq!((rig.balance().await, &*rig.bank.paid()), ((0, 0), ""));
}

#[tokio::test]
async fn a_rotated_file_is_picked_up_and_both_values_are_scrubbed() {
    let (dir, secrets) = (TempDir::new().unwrap(), Secrets::new());
    let secret = Secret::file(dir.path().join("key"));
    for (written, value) in
        [("first-value\n", "first-value"), ("\u{feff}next-value\r\n", "next-value")]
    {
        fs::write(dir.path().join("key"), written).unwrap();
        assert_eq!(secret.reveal(&secrets).await.unwrap().expose_secret(), value);
    }
    assert_eq!(secrets.scrubber().text("first-value next-value"), "[redacted] [redacted]");
}

#[tokio::test]
async fn a_file_that_holds_no_secret_says_what_is_wrong() {
    let dir = TempDir::new().unwrap();
    let path = dir.path().join("key");
    for (bytes, why) in
        [(&b"\n"[..], "empty"), (b"\xff\xfek", "UTF-8"), (&[b'k'; 70_000], "64 KiB")]
    {
        fs::write(&path, bytes).unwrap();
        let error = read(&Secret::file(&path)).await.unwrap_err();
        assert!(error.contains(why) && error.contains(path.to_str().unwrap()), "{error}");
    }
}

#[tokio::test]
async fn a_variable_is_read_or_named_as_missing() {
    assert_eq!(read(&Secret::env("PATH")).await.unwrap(), std::env::var("PATH").unwrap());
    let missing = read(&Secret::env("LICTOR_TEST_UNSET")).await;
    assert_eq!(missing.unwrap_err(), "the variable LICTOR_TEST_UNSET is not set");
}

#[tokio::test]
async fn a_command_runs_once_until_it_is_stale_or_forgotten() {
    let dir = TempDir::new().unwrap();
    let counting = Secret::command("sh", ["-c", "printf x >> runs; cat runs"]).in_dir(dir.path());
    let burst = futures_util::future::try_join_all([(); 4].map(|()| read(&counting))).await;
    assert_eq!(burst.unwrap(), ["x"; 4]);
    counting.forget();
    assert_eq!(read(&counting).await.unwrap(), "xx");
    assert_eq!(read(&counting.refresh_after(Duration::ZERO)).await.unwrap(), "xxx");
}

#[tokio::test]
async fn nothing_that_a_failing_command_prints_is_repeated() {
    let failing =
        Secret::command("sh", ["-c", &format!("echo {SECRET}; echo {SECRET} >&2; exit 3")]);
    let shown =
        format!("{} {failing:?} {:?}", read(&failing).await.unwrap_err(), Secret::value(SECRET));
    assert!(shown.contains("exit status: 3") && !shown.contains(SECRET), "{shown}");
}

#[tokio::test(start_paused = true)]
async fn a_command_that_hangs_is_given_up() {
    assert!(read(&Secret::command("sleep", ["600"])).await.unwrap_err().contains("gave nothing"));
}
