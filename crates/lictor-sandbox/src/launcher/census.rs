//! Counts and signals the supervisor's descendants.
//!
//! Resource limits would not do: the one on processes does not bind root, and the one on address
//! space stops runtimes that reserve far more than they use.

use std::collections::HashMap;
use std::fs;

use rustix::process::{Pid, Signal, getpid, kill_process, kill_process_group};

use crate::{Limit, Limits};

const THREADS_PER_PROCESS: u64 = 32;

struct Process {
    pid: Pid,
    group: Option<Pid>,
    threads: u64,
    resident: u64,
}

/// Signals every descendant. Without a `/proc`, that is the program's process group.
pub(super) fn signal_all(main: Pid, signal: Signal) {
    if !cfg!(target_os = "linux") {
        let _ = kill_process_group(main, signal);
    }
    for process in descendants() {
        // A group takes in the children forked since the count. The program has its own session,
        // so no group of a descendant holds anything else.
        if let Some(group) =
            process.group.filter(|group| signal == Signal::KILL && !group.is_init())
        {
            let _ = kill_process_group(group, signal);
        }
        let _ = kill_process(process.pid, signal);
    }
}

pub(super) fn exceeded(limits: &Limits) -> Option<Limit> {
    let all = descendants();
    let most = u64::from(limits.processes);
    let threads: u64 = all.iter().map(|process| process.threads).sum();
    if all.len() as u64 > most || threads > most * THREADS_PER_PROCESS {
        return Some(Limit::Processes);
    }
    // The quick sum counts shared pages many times, so it only says when to take the slow one.
    let over = |size: fn(&Process) -> u64| all.iter().map(size).sum::<u64>() > limits.memory;
    (over(|process| process.resident) && over(share)).then_some(Limit::Memory)
}

/// Its part of the memory that no file on disk backs.
fn share(process: &Process) -> u64 {
    let path = format!("/proc/{}/smaps_rollup", process.pid.as_raw_nonzero());
    let text = match fs::read_to_string(path) {
        Ok(text) => text,
        Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {
            return process.resident;
        }
        Err(_) => return 0,
    };
    let kibibytes = text.lines().filter_map(|line| {
        let (name, value) = line.split_once(':')?;
        let counts = matches!(name, "Pss_Anon" | "Pss_Shmem" | "SwapPss");
        value.split_whitespace().next().filter(|_| counts)?.parse::<u64>().ok()
    });
    kibibytes.sum::<u64>() * 1024
}

fn descendants() -> Vec<Process> {
    let mut children = HashMap::<Pid, Vec<Process>>::new();
    for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
        let pid = entry.file_name().to_str().and_then(|name| name.parse().ok());
        if let Some((parent, process)) = pid.and_then(examine) {
            children.entry(parent).or_default().push(process);
        }
    }
    let mut found = children.remove(&getpid()).unwrap_or_default();
    let mut next = 0;
    while let Some(pid) = found.get(next).map(|process| process.pid) {
        found.extend(children.remove(&pid).unwrap_or_default());
        next += 1;
    }
    found
}

/// A process and its parent.
fn examine(pid: i32) -> Option<(Pid, Process)> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    // The name before the last bracket is the process's own choice, and may be any bytes.
    let after_name = stat.rsplit(|byte| *byte == b')').next()?;
    let fields: Vec<&str> = str::from_utf8(after_name).ok()?.split_whitespace().collect();
    let number = |field: usize| fields.get(field - 3)?.parse::<u64>().ok();
    let id = |field| Pid::from_raw(i32::try_from(number(field)?).ok()?);
    let resident = number(24)? * rustix::param::page_size() as u64;
    Some((
        id(4)?,
        Process { pid: Pid::from_raw(pid)?, group: id(5), threads: number(20)?, resident },
    ))
}
