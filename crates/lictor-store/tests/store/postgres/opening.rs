//! Setting a schema up, the ones that are refused, and TLS.

use std::collections::HashSet;

use futures_util::future::join_all;
use lictor_core::store;
use lictor_store::postgres::{self, Postgres};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

use super::Schema;
use super::server::Server;
use crate::changes::*;
use crate::world::World;

const TABLES: &str = "pg_tables WHERE schemaname = current_schema()";

async fn assert_refused(url: &str, why: &str) {
    let error = postgres::open(url).await.unwrap_err().to_string();
    assert!(error.contains(why), "{error}");
}

#[tokio::test(flavor = "multi_thread")]
async fn many_who_open_a_new_store_at_once_get_the_same_one() {
    for _ in 0..3 {
        let Some(schema) = Schema::new().await else { return };
        let stores = join_all((0..8).map(|_| postgres::open(&schema.url))).await;
        let id = |store: Result<_, _>| store::backend(&store.unwrap()).id().to_owned();
        assert_eq!(stores.into_iter().map(id).collect::<HashSet<_>>().len(), 1);
        assert_eq!(schema.count("store").await, 1);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_newer_store_is_refused_untouched_even_by_a_host_that_has_it_open() {
    let Some(schema) = Schema::new().await else { return };
    let host = World::new(schema.clone()).host().await;
    schema.run("UPDATE lictor_format SET version = 99").await;
    assert_refused(&schema.url, "use a newer Lictor").await;
    let error = host.open(opening(&call("a"))).await.unwrap_err().to_string();
    assert!(error.contains("use a newer Lictor"), "{error}");
    assert_eq!(schema.count("lictor_format WHERE version = 99").await, 1);
    assert_eq!((schema.count("journal").await, schema.count("instances").await), (0, 1));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_schema_that_cannot_hold_a_store_is_left_as_it_is() {
    let Some(schema) = Schema::new().await else { return };
    assert!(Postgres::new(&schema.url).existing().open().await.is_err());
    assert_eq!(schema.count(TABLES).await, 0);
    assert_refused(&format!("{}_absent", schema.url), "names no schema").await;
    schema.run("CREATE TABLE items (price INTEGER)").await;
    assert_refused(&schema.url, "give Lictor an empty schema").await;
    assert_eq!(schema.count(TABLES).await, 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_host_writes_nothing_to_a_store_that_has_replaced_its_own() {
    let Some(schema) = Schema::new().await else { return };
    let host = World::new(schema.clone()).host().await;
    schema.run("UPDATE store SET id = 's_other'").await;
    assert!(host.probe().await.unwrap_err().to_string().contains("another store"));
}

fn authority(name: &str) -> CertifiedIssuer<'static, KeyPair> {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, name);
    CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn over_tls_the_servers_certificate_and_name_are_verified() {
    let (dir, issuer, key) =
        (tempfile::tempdir().unwrap(), authority("ours"), KeyPair::generate().unwrap());
    let names = CertificateParams::new(["127.0.0.1".into()]).unwrap();
    let file = |name: &str, pem: String| {
        std::fs::write(dir.path().join(name), pem).unwrap();
        dir.path().join(name)
    };
    let certificate = file("server.crt", names.signed_by(&key, &issuer).unwrap().pem());
    let Some(server) = Server::own(&[&certificate, &file("server.key", key.serialize_pem())])
    else {
        return;
    };
    let trusting =
        |file: std::path::PathBuf| format!("{}?sslrootcert={}", server.url, file.display());
    let ours = trusting(file("ours.pem", issuer.pem()));

    let bound = Schema { url: format!("{ours}&sslmode=verify-full&channel_binding=require") };
    let host = World::new(bound).host().await;
    host.opens(opening(&call("a"))).await;
    assert_eq!(host.verified().await.records, 1);

    assert_refused(&trusting(file("theirs.pem", authority("theirs").pem())), "UnknownIssuer").await;
    assert_refused(&format!("{}?sslmode=require", server.url), "sslrootcert").await;
    let misnamed = ours.replace("127.0.0.1", "localhost") + "&hostaddr=127.0.0.1";
    assert_refused(&misnamed, "not valid for name").await;
    assert_refused(&server.url, "no encryption").await;
    assert_refused(&ours.replace("lictor:", "lictor:wrong"), "password authentication failed")
        .await;
    let without_tls = format!("{}?sslmode=require", Server::shared().unwrap());
    assert_refused(&without_tls, "sslmode=disable").await;
}
