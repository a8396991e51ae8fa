//! The store's files: how they are made, who may read them, and what stays in them.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::Barrier;

use futures_util::future::join_all;
use lictor_core::store::{self, Ending, Refused};
use lictor_store::sqlite::{self, Sqlite};

use super::Folder;
use crate::changes::*;
use crate::world::{Host, World};

#[test]
fn many_who_open_a_new_store_at_once_get_the_same_one() {
    for _ in 0..5 {
        let (folder, start) = (Folder::new(), Barrier::new(8));
        let open = || {
            start.wait();
            store::backend(&sqlite::open(folder.dir()).unwrap()).id().to_owned()
        };
        let ids: HashSet<_> = std::thread::scope(|scope| {
            [(); 8].map(|()| scope.spawn(open)).map(|thread| thread.join().unwrap()).into()
        });
        assert_eq!(ids.len(), 1);
    }
}

fn assert_refused_untouched(folder: &Folder, why: &str) {
    let before = fs::read(folder.database()).unwrap();
    let error = sqlite::open(folder.dir()).unwrap_err().to_string();
    assert!(error.contains(why), "{error}");
    assert!(fs::read(folder.database()).unwrap() == before);
    assert_eq!(fs::read_dir(folder.dir()).unwrap().count(), 1);
}

#[test]
fn a_newer_store_is_refused_untouched() {
    let folder = Folder::new();
    drop(sqlite::open(folder.dir()).unwrap());
    folder.sql().execute_batch("PRAGMA user_version = 99").unwrap();
    assert_refused_untouched(&folder, "use a newer Lictor");
}

#[test]
fn another_programs_file_is_refused_untouched() {
    for setup in ["CREATE TABLE recipes (name)", "PRAGMA application_id = 7"] {
        let folder = Folder::new();
        folder.sql().execute_batch(setup).unwrap();
        assert_refused_untouched(&folder, "some other program's");
        fs::write(folder.database(), "a shopping list\n".repeat(100)).unwrap();
        assert_refused_untouched(&folder, "not a database");
    }
}

#[test]
fn asking_for_an_existing_store_makes_none() {
    let folder = Folder::new();
    assert!(Sqlite::new(folder.dir()).existing().open().is_err());
    assert!(!folder.dir().exists());
    drop(sqlite::open(folder.dir()).unwrap());
    Sqlite::new(folder.dir()).existing().open().unwrap();
}

#[tokio::test]
async fn only_the_owner_can_read_the_files() {
    let folder = Folder::new();
    let _host = World::new(folder.clone()).host().await;
    let mode = |name| fs::metadata(folder.dir().join(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!([".", "leases"].map(mode), [0o700; 2]);
    assert_eq!(["lictor.db", "lictor.db-wal", "lictor.db-shm", "leases/1"].map(mode), [0o600; 4]);
}

#[tokio::test]
async fn a_lease_ends_with_its_handle_after_what_was_queued() {
    let folder = Folder::new();
    let world = World::new(folder.clone());
    let (gone, next) = (world.host().await, world.host().await);
    let (closed, lost) =
        (gone.opens(opening(&call("a"))).await, gone.opens(opening(&call("b"))).await);
    drop(gone.close(closing(closed, Ending::Completed)));
    drop(gone);
    next.sweep().await.unwrap();
    assert_eq!(next.history(closed).await, "opened closed");
    assert_eq!(next.history(lost).await, "opened unknown");
    assert_eq!(fs::read_dir(folder.dir().join("leases")).unwrap().count(), 1);
}

const PRIVATE: &str = "meet-at-the-old-mill ";

fn holds_private_text(folder: &Folder) -> bool {
    let read = |name| fs::read(folder.dir().join(name)).unwrap_or_default();
    let holds = |bytes: &Vec<u8>| String::from_utf8_lossy(bytes).contains(PRIVATE);
    ["lictor.db", "lictor.db-wal"].map(read).iter().any(holds)
}

/// Payloads that share a page, and some that overflow one.
async fn write_private_text(host: &Host) {
    let write = |place: usize| {
        let payload = text(&PRIVATE.repeat([1, 9, 60, 900][place % 4]));
        host.refuse(Refused { payload, ..refused(&call("a")) })
    };
    assert!(join_all((0..200).map(write)).await.iter().all(Result::is_ok));
}

#[tokio::test]
async fn erased_bytes_leave_the_files_while_the_store_is_open() {
    let folder = Folder::new();
    let world = World::new(folder.clone());
    let host = world.host().await;
    write_private_text(&host).await;
    assert!(holds_private_text(&folder));

    world.pass(MINUTE);
    assert_eq!(host.erase(world.now()).await, Ok(200));
    assert!(!holds_private_text(&folder));
    assert_eq!(host.verified().await.erased, 200);
}

#[tokio::test]
async fn erased_bytes_that_a_reader_pinned_leave_at_the_next_erasure() {
    let folder = Folder::new();
    let world = World::new(folder.clone());
    let host = world.host().await;
    write_private_text(&host).await;
    let backup = folder.sql();
    backup.execute_batch("BEGIN").unwrap();
    backup.query_row("SELECT count(*) FROM journal", [], |row| row.get::<_, i64>(0)).unwrap();

    world.pass(MINUTE);
    assert_eq!(host.erase(world.now()).await, Ok(200));
    drop(backup);
    assert_eq!(host.erase(world.now()).await, Ok(0));
    assert!(!holds_private_text(&folder));
}

#[tokio::test]
async fn nothing_opens_once_the_database_has_been_deleted() {
    let folder = Folder::new();
    let host = World::new(folder.clone()).host().await;
    host.opens(opening(&call("a"))).await;
    fs::remove_dir_all(folder.dir()).unwrap();
    assert!(host.open(opening(&call("b"))).await.unwrap_err().to_string().contains("deleted"));
    assert!(host.probe().await.is_err());
}
