//! Everyday tools, confined.

use lictor_sandbox::{Access, Bubblewrap, Directory};

use crate::site::{Site, installed, output, toolchain};
use crate::{Ran, Sandbox};

const AUTHOR: &str =
    "git config --global user.name Test; git config --global user.email test@example.com";

pub(crate) async fn git(sandbox: Sandbox) -> Ran {
    installed("git")?;
    let site = Site::new();
    let script = format!(
        "{AUTHOR}; git init -q origin; git -C origin commit -q --allow-empty -m first
        git clone -q origin clone; cd clone; mkdir a b; echo one >a/file; git add .; git commit -qm second
        git worktree add -q ../linked"
    );
    output(sandbox, site.script(&script)).await;

    let mut spec = site.script(&format!(
        "{AUTHOR}; git mv a/file file; git commit -qm third; git log --format=%s"
    ));
    spec.cwd = site.root.join("linked");
    spec.view.set(&site.root, Access::Hidden).set(&spec.cwd, Access::Write);
    spec.view.set(site.root.join("clone/.git"), Access::Write);
    assert_eq!(output(sandbox, spec).await, "third\nsecond\nfirst\n");
    Ok(())
}

pub(crate) async fn git_with_masks() -> Ran {
    installed("git")?;
    let site = Site::new();
    site.write(".gitignore", "ignored\n");
    site.write("deep/plain", "plain");
    output(&Directory, site.script("git init -q")).await;
    let mut spec = site
        .script(&format!("{AUTHOR}; git add . 2>&1; git status --short 2>&1; git commit -qm all"));
    for name in ["ignored", "deep/untracked [1]", "vault/key"] {
        site.write(name, "secret");
    }
    for name in ["ignored", "deep/untracked [1]", "vault", "absent"] {
        spec.view.set(site.root.join(name), Access::Hidden);
    }
    spec.view
        .set(site.root.join(".git/hooks"), Access::Read)
        .set(site.root.join(".git/config"), Access::Read);
    assert_eq!(output(&Bubblewrap, spec).await, "A  .gitignore\nA  deep/plain\n");
    let left = output(&Directory, site.script("git status --short")).await;
    assert_eq!(left, "?? \"deep/untracked [1]\"\n?? vault/\n");
    Ok(())
}

pub(crate) async fn cargo(sandbox: Sandbox) -> Ran {
    let site = Site::new();
    let package = |name| format!("[package]\nname = '{name}'\nedition = '2021'\n");
    site.write("Cargo.toml", &(package("app") + "[workspace]\n[dependencies]\npart.path = 'part'"));
    site.write("src/main.rs", r#"fn main() { println!("{}", part::ANSWER) }"#);
    site.write("part/Cargo.toml", &package("part"));
    site.write("part/src/lib.rs", "pub const ANSWER: u8 = 42;");
    let mut spec = site.script(r#"PATH="$TOOLCHAIN/bin:$PATH"; cargo run -q --offline"#);
    spec.env.insert("TOOLCHAIN".into(), toolchain().into());
    spec.system.push(toolchain());
    if sandbox.probe().await.unwrap().hidden_paths {
        spec.view.set(site.write("part/.env", "secret"), Access::Hidden);
    }
    assert_eq!(output(sandbox, spec).await, "42\n");
    Ok(())
}

pub(crate) async fn python(sandbox: Sandbox) -> Ran {
    installed("python3")?;
    let site = Site::new();
    site.write(
        "main.py",
        "import asyncio, os, shutil, subprocess, tempfile
asyncio.run(asyncio.sleep(0))
os.utime('main.py', (5, 7))
print(os.stat(shutil.copy2('main.py', tempfile.mkdtemp())).st_mtime, flush=True)
subprocess.run(['echo', 'child'], check=True)",
    );
    assert_eq!(output(sandbox, site.script("python3 main.py")).await, "7.0\nchild\n");
    Ok(())
}

pub(crate) async fn node(sandbox: Sandbox) -> Ran {
    installed("node")?;
    let site = Site::new();
    let mut spec =
        site.script(r#"node -p 'require("child_process").execSync("echo child") + "done"'"#);
    spec.limits.memory = 256 << 20;
    assert_eq!(output(sandbox, spec).await, "child\ndone\n");
    Ok(())
}

pub(crate) async fn files(sandbox: Sandbox) -> Ran {
    let script = r#"mkdir -p a/in b; echo 'echo ran' >a/in/tool; chmod +x a/in/tool; ln -s tool a/in/link
        touch -d @1000 a/in/tool; mv a/in b/; cp -a b "$TMPDIR/c"; tar -cf all.tar -C "$TMPDIR" c
        tar -xf all.tar; c/in/link; stat -c %Y c/in/tool"#;
    assert_eq!(output(sandbox, Site::new().script(script)).await, "ran\n1000\n");
    Ok(())
}

pub(crate) async fn own_servers() -> Ran {
    installed("python3")?;
    let site = Site::new();
    site.write(
        "main.py",
        "import socket, sys
places = [(socket.AF_INET, ('localhost', 8000))]
if sys.argv[1] == 'true':
    places += [(socket.AF_UNIX, name) for name in ['own.sock', '/tmp/own.sock', '\\0own']]
for family, address in places:
    server = socket.socket(family)
    server.bind(address)
    server.listen()
    socket.socket(family).connect(address)
print('connected')",
    );
    let unix = lictor_sandbox::survey().await.landlock_abi >= Some(9);
    let mut spec = site.script(&format!("python3 main.py {unix}"));
    // As on a machine whose own file does not name localhost.
    spec.system.retain(|path| !path.ends_with("hosts"));
    assert_eq!(output(&Bubblewrap, spec).await, "connected\n");
    Ok(())
}

pub(crate) async fn refused_calls(sandbox: Sandbox) -> Ran {
    installed("python3")?;
    let site = Site::new();
    // Unfiltered, the first two fail for other reasons, and the last two change nothing that lasts.
    site.write(
        "main.py",
        "import ctypes, errno, os, resource, termios
c = ctypes.CDLL(None, use_errno=True)
def say(result):
    print(errno.errorcode[ctypes.get_errno()] if result < 0 else 'done')
say(c.ioctl(0, termios.TIOCSTI, b'x'))
say(c.syscall(425, 0, None))  # io_uring_setup
say(c.unshare(0x10000000))  # CLONE_NEWUSER
say(c.prlimit(os.getppid(), resource.RLIMIT_CORE, bytes(16), None))
say(c.prlimit(0, resource.RLIMIT_CORE, bytes(16), None))",
    );
    let said = output(sandbox, site.script("exec python3 main.py")).await;
    assert_eq!(said, "EPERM\nENOSYS\nEPERM\nEPERM\ndone\n");
    Ok(())
}
