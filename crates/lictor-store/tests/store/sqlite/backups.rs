//! Backups of a store that is in use, and restores.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use lictor_core::CallState;
use lictor_core::store::Ending;
use lictor_store::sqlite::{back_up, restore};

use super::Folder;
use crate::changes::*;
use crate::world::World;

#[tokio::test(flavor = "multi_thread")]
async fn a_backup_of_a_busy_store_is_of_one_moment() {
    let (folder, elsewhere) = (Folder::new(), Folder::new());
    let host = World::new(folder.clone()).host().await;
    let done = host.runs(&keyed("a", "k"), Ending::Completed).await;
    let (parked, approved) =
        (host.parks(parking(&call("b"))).await, host.approved(&call("c")).await.id);
    let (dir, file) = (folder.dir(), folder.0.path().join("backup"));
    let backup = tokio::task::spawn_blocking({
        let file = file.clone();
        move || back_up(&dir, &file)
    });
    while !backup.is_finished() {
        let id = host.opens(costing(&call("busy"), 1)).await;
        host.close(charging(id, 0)).await.unwrap();
    }
    let chain = backup.await.unwrap().unwrap();
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);

    let restored = restore(&file, &elsewhere.dir()).unwrap();
    assert_eq!((&restored.chain, restored.voided), (&chain, vec![approved]));
    assert_eq!(fs::read_dir(elsewhere.dir()).unwrap().count(), 1);
    let successor = World::new(elsewhere.clone()).host().await;
    successor.sweep().await.unwrap();
    assert_eq!(successor.sees(opening(&keyed("a", "k"))).await.id, done);
    assert_eq!(successor.stored(parked).await.state, CallState::Parked);
    assert_eq!(successor.history(approved).await, "parked decided refused");
    assert_eq!(successor.balance("spend").await.1, 0);
    assert_eq!(successor.verified().await.store, chain.store);
}

#[tokio::test]
async fn neither_overwrites_anything_nor_passes_on_a_broken_store() {
    let (folder, elsewhere) = (Folder::new(), Folder::new());
    World::new(folder.clone()).host().await.runs(&call("a"), Ending::Completed).await;
    let file = folder.0.path().join("backup");
    back_up(&folder.dir(), &file).unwrap();
    assert!(back_up(&folder.dir(), &file).unwrap_err().to_string().contains("exists"));
    assert!(restore(&file, &folder.dir()).unwrap_err().to_string().contains("aside"));

    let sound = fs::read(&file).unwrap();
    let forgery = "UPDATE journal SET body = replace(body, 'coder', 'other')";
    rusqlite::Connection::open(&file).unwrap().execute_batch(forgery).unwrap();
    for damaged in [&*fs::read(&file).unwrap(), &sound[..sound.len() / 2], b"", b"a list"] {
        fs::write(&file, damaged).unwrap();
        assert!(restore(&file, &elsewhere.dir()).is_err());
        assert_eq!(fs::read_dir(elsewhere.dir()).unwrap().count(), 0);
    }
    folder.sql().execute_batch(forgery).unwrap();
    let error = back_up(&folder.dir(), &file.with_extension("new")).unwrap_err().to_string();
    assert!(error.contains("broken at seq 1"), "{error}");
}
