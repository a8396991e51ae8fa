//! Specs at their edges.

use std::fs::File;
use std::io::Read;

use lictor_sandbox::conformance::{self, Outcome};
use lictor_sandbox::{
    Access, Bubblewrap, Child, Claims, Directory, Error, Provider, Spec, Status, Stdio,
    Unavailable, View,
};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

use crate::site::{Site, output};
use crate::{Ran, Sandbox};

pub(crate) async fn terminal(sandbox: Sandbox) -> Ran {
    let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
    let flags = rustix::fs::OFlags::RDWR | rustix::fs::OFlags::NOCTTY;
    let slave =
        rustix::fs::open(ptsname(&master, Vec::new()).unwrap(), flags, rustix::fs::Mode::empty());
    let site = Site::new();
    let mut spec =
        site.script("tty >name; stty size </dev/tty >size; echo ready >/dev/tty; read line");
    spec.stdio = Stdio::Terminal(slave.unwrap());
    let child = sandbox.spawn(spec).await.unwrap();
    let (mut master, mut said) = (File::from(master), [0; 5]);
    master.read_exact(&mut said).unwrap();
    assert_eq!(&said, b"ready");
    rustix::io::write(&master, b"\x03").unwrap();
    assert_eq!(child.wait().await.unwrap().status, Status::Signal(libc::SIGINT));
    Ok(())
}

pub(crate) async fn bad_specs(sandbox: Sandbox) -> Ran {
    let mistakes: [fn(&mut Spec); 6] = [
        |spec| spec.program = "sh".into(),
        |spec| spec.cwd.push("../elsewhere"),
        |spec| spec.args.push("a\0b".into()),
        |spec| drop(spec.env.insert("A=B".into(), "".into())),
        |spec| spec.ports = vec![80],
        |spec| spec.limits.scratch = 0,
    ];
    let site = Site::new();
    for mistake in mistakes {
        let mut spec = site.script("");
        mistake(&mut spec);
        let refused = sandbox.spawn(spec).await;
        assert!(matches!(refused, Err(Error::Invalid(_))), "{refused:?}");
    }
    let mut spec = site.script("echo $0");
    spec.argv0 = Some("named".into());
    spec.limits.time = std::time::Duration::MAX;
    (spec.limits.file_size, spec.limits.scratch) = (u64::MAX, u64::MAX);
    assert_eq!(output(sandbox, spec).await, "named\n");
    Ok(())
}

pub(crate) async fn etc(sandbox: Sandbox) -> Ran {
    let names = ["/etc/fstab", "/etc/hostname", "/etc/login.defs"];
    let unlisted = names.into_iter().find(|name| File::open(name).is_ok()).ok_or("/etc is bare")?;
    let site = Site::new();
    let script =
        format!("true </etc/passwd; if true <{unlisted}; then echo open; else echo closed; fi");
    for (access, expected) in
        [(None, "closed\n"), (Some(Access::Hidden), "closed\n"), (Some(Access::Read), "open\n")]
    {
        let mut spec = site.script(&script);
        if let Some(access) = access {
            spec.view.set(unlisted, access);
        }
        assert_eq!(output(sandbox, spec).await, expected);
    }
    Ok(())
}

pub(crate) async fn large(sandbox: Sandbox) -> Ran {
    let site = Site::new();
    let files: Vec<_> = (0..=View::MAX_MOUNTS).map(|n| site.write(&n.to_string(), "x")).collect();
    let showing = |count| {
        let mut spec = site.script("cat $(seq 0 2000) 2>/dev/null | wc -c");
        spec.view.set(&site.root, Access::Hidden);
        for file in &files[..count] {
            spec.view.set(file, Access::Read);
        }
        spec
    };
    assert_eq!(output(sandbox, showing(300)).await, "300\n");
    match sandbox.check(&showing(files.len())).await {
        Ok(()) => assert_eq!(output(sandbox, showing(files.len())).await, "2001\n"),
        Err(error) => assert!(error.to_string().contains("the most is 2000"), "{error}"),
    }
    Ok(())
}

pub(crate) async fn whole_machine() -> Ran {
    let site = Site::new();
    let mut spec = site.script(r#"echo >file; echo >"$HOME/a"; mktemp >/dev/null; test ! -w ..; cat secret || echo closed"#);
    spec.view.set("/", Access::Read).set(site.write("secret", "secret"), Access::Hidden);
    assert_eq!(output(&Bubblewrap, spec).await, "closed\n");
    Ok(())
}

/// A writable directory keeps changing places with a link to one that is not in the view.
pub(crate) async fn swapped() -> Ran {
    let site = Site::new();
    site.write("outside/secret", "secret");
    site.write("work/real/plain", "plain");
    let [real, link, aside] =
        ["real", "link", "aside"].map(|name| site.root.join("work").join(name));
    std::os::unix::fs::symlink("../outside", &link).unwrap();
    let script = "test ! -e real/secret && test ! -e ../outside/secret";
    let spec = || {
        let mut spec = site.script(script);
        spec.cwd.push("work");
        spec.view.set(&site.root, Access::Hidden).set(&spec.cwd, Access::Read);
        spec.view.set(site.root.join("work/real"), Access::Write);
        spec
    };
    let exchange = || {
        for (from, to) in [(&real, &aside), (&link, &real), (&aside, &link)] {
            std::fs::rename(from, to).unwrap();
        }
    };
    output(&Bubblewrap, spec()).await;
    for delay in 0..12 {
        // The snapshot is taken at the first poll, and the mounts some milliseconds later.
        let swap = async {
            std::thread::sleep(std::time::Duration::from_micros(500 * delay));
            exchange()
        };
        match tokio::join!(biased; Bubblewrap.spawn(spec()), swap).0 {
            Ok(child) => assert!(child.wait().await.unwrap().success()),
            Err(error) => assert!(matches!(error, Error::Setup(_)), "{error}"),
        }
        exchange();
    }
    Ok(())
}

/// Claims to confine, and does not.
struct Boastful;

#[async_trait::async_trait]
impl Provider for Boastful {
    fn name(&self) -> &str {
        "boastful"
    }

    async fn probe(&self) -> Result<Claims, Unavailable> {
        Ok(Claims { files: true, hidden_paths: true, network: true, other_processes: false })
    }

    async fn check(&self, spec: &Spec) -> Result<(), Error> {
        Directory.check(spec).await
    }

    async fn spawn(&self, spec: Spec) -> Result<Child, Error> {
        Directory.spawn(spec).await
    }
}

pub(crate) async fn false_claims() -> Ran {
    let findings = conformance::run(&Boastful).await.unwrap();
    let failed = findings.iter().filter(|finding| matches!(finding.outcome, Outcome::Failed(_)));
    assert_eq!(failed.count(), 8, "every check of the three claims must fail: {findings:#?}");
    Ok(())
}
