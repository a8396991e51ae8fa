//! The seccomp filter: what neither namespaces nor Landlock close.
//!
//! It is assembled here because it needs several outcomes, one of them a call to the supervisor.

use libc::{c_long, sock_filter};

use self::Test::{AnyBit, Is, Not};
use super::attributes;

#[cfg(target_arch = "aarch64")]
const ARCHITECTURE: u32 = 0xC000_00B7;
#[cfg(not(target_arch = "aarch64"))]
const ARCHITECTURE: u32 = 0xC000_003E;

const SYS_SETXATTRAT: c_long = 463;
const SYS_REMOVEXATTRAT: c_long = 466;
/// `file_setattr`. It, later calls and the x32 calls are not known to be harmless.
const FIRST_UNKNOWN: u32 = 469;
/// `FS_IOC_SETFLAGS`, `FS_IOC_FSSETXATTR`, `FS_IOC_SETVERSION`, `FS_IOC_ENABLE_VERITY` and
/// `FS_IOC_SET_ENCRYPTION_POLICY` change a file that is open only for reading.
const FILE_FLAGS: [u32; 5] = [0x4008_6602, 0x401C_5820, 0x4008_7602, 0x4080_6685, 0x800C_6613];

/// Said to be missing, so that programs fall back. The arguments of `clone3` and `io_uring` are out
/// of a filter's sight, and the keyrings are the host's.
const ABSENT: &[c_long] = &[
    libc::SYS_clone3,
    libc::SYS_io_uring_setup,
    libc::SYS_io_uring_enter,
    libc::SYS_io_uring_register,
    libc::SYS_keyctl,
    libc::SYS_add_key,
    libc::SYS_request_key,
];
const FORBIDDEN: &[c_long] = &[
    libc::SYS_bpf,
    libc::SYS_perf_event_open,
    libc::SYS_userfaultfd,
    libc::SYS_syslog,
    libc::SYS_setns,
    libc::SYS_open_by_handle_at,
    libc::SYS_fanotify_init,
];
/// With no namespace, these reach the objects of other processes.
const IPC: &[c_long] = &[
    libc::SYS_shmget,
    libc::SYS_shmat,
    libc::SYS_shmctl,
    libc::SYS_msgget,
    libc::SYS_msgsnd,
    libc::SYS_msgrcv,
    libc::SYS_msgctl,
    libc::SYS_semget,
    libc::SYS_semop,
    libc::SYS_semtimedop,
    libc::SYS_semctl,
    libc::SYS_mq_open,
    libc::SYS_mq_unlink,
];
const EXTENDED_ATTRIBUTES: &[c_long] = &[
    libc::SYS_setxattr,
    libc::SYS_lsetxattr,
    libc::SYS_fsetxattr,
    SYS_SETXATTRAT,
    libc::SYS_removexattr,
    libc::SYS_lremovexattr,
    libc::SYS_fremovexattr,
    SYS_REMOVEXATTRAT,
];
/// Each takes a process as its first argument.
const SCHEDULING: &[c_long] = &[
    libc::SYS_sched_setaffinity,
    libc::SYS_sched_setscheduler,
    libc::SYS_sched_setparam,
    libc::SYS_sched_setattr,
];

pub(super) struct Filter {
    pub(super) namespaces: bool,
    /// Whether Landlock keeps Unix sockets from reaching outside.
    pub(super) unix_sockets: bool,
    /// Whether changes of mode, owner and times go through the supervisor.
    pub(super) attributes: bool,
}

/// On the 32 bits at an offset of the call's description.
#[derive(Clone, Copy)]
enum Test {
    Is(u32, u32),
    Not(u32, u32),
    AnyBit(u32, u32),
}

/// The offset of an argument's low half.
const fn argument(number: u32) -> u32 {
    16 + 8 * number
}

impl Filter {
    pub(super) fn compile(&self, on_attributes: u32) -> Vec<sock_filter> {
        let mut code = Code::default();
        code.rule(&[Not(4, ARCHITECTURE)], libc::SECCOMP_RET_KILL_PROCESS);
        code.emit(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0, 0);
        code.emit(libc::BPF_JMP | libc::BPF_JGE, FIRST_UNKNOWN, 0, 1);
        code.emit(libc::BPF_RET, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32, 0, 0);
        code.refuse(ABSENT, &[], libc::ENOSYS);
        code.refuse(FORBIDDEN, &[], libc::EPERM);
        let new_user = AnyBit(argument(0), libc::CLONE_NEWUSER as u32);
        code.refuse(&[libc::SYS_clone, libc::SYS_unshare], &[new_user], libc::EPERM);
        for typing in [libc::TIOCSTI, libc::TIOCLINUX] {
            code.refuse(&[libc::SYS_ioctl], &[Is(argument(1), typing as u32)], libc::EPERM);
        }
        self.sockets(&mut code);
        self.other_processes(&mut code);
        if self.attributes {
            for call in attributes::CALLS {
                code.rule(&[Is(0, *call as u32)], on_attributes);
            }
            code.refuse(attributes::OBSOLETE, &[], libc::EPERM);
            code.refuse(EXTENDED_ATTRIBUTES, &[], libc::EOPNOTSUPP);
            for request in FILE_FLAGS {
                code.refuse(&[libc::SYS_ioctl], &[Is(argument(1), request)], libc::EOPNOTSUPP);
            }
        }
        code.rule(&[], libc::SECCOMP_RET_ALLOW);
        code.0
    }

    fn sockets(&self, code: &mut Code) {
        let other_than = |family: i32| Not(argument(0), family as u32);
        let mut tests = Vec::new();
        if self.namespaces {
            tests.extend([libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK].map(other_than));
        }
        if self.unix_sockets {
            tests.push(other_than(libc::AF_UNIX));
        } else {
            // One of a pair of datagram sockets can still send to any path. Raw means datagram.
            let datagram = AnyBit(argument(1), libc::SOCK_DGRAM as u32);
            code.refuse(&[libc::SYS_socketpair], &[datagram], libc::EACCES);
        }
        code.refuse(&[libc::SYS_socket], &tests, libc::EACCES);
        code.refuse(&[libc::SYS_socketpair], &[other_than(libc::AF_UNIX)], libc::EACCES);
    }

    /// The same user may starve a process without signalling it, and so could stall the supervisor.
    fn other_processes(&self, code: &mut Code) {
        let outsider =
            |at| if self.namespaces { Is(argument(at), 1) } else { Not(argument(at), 0) };
        for half in [argument(2), argument(2) + 4] {
            code.refuse(&[libc::SYS_prlimit64], &[outsider(0), Not(half, 0)], libc::EPERM);
        }
        code.refuse(SCHEDULING, &[outsider(0)], libc::EPERM);
        for (call, one_process) in [(libc::SYS_setpriority, 0), (libc::SYS_ioprio_set, 1)] {
            code.refuse(&[call], &[Not(argument(0), one_process)], libc::EPERM);
            code.refuse(&[call], &[outsider(1)], libc::EPERM);
        }
        if !self.namespaces {
            code.refuse(IPC, &[], libc::EPERM);
        }
    }
}

#[derive(Default)]
struct Code(Vec<sock_filter>);

impl Code {
    fn refuse(&mut self, calls: &[c_long], tests: &[Test], errno: i32) {
        for call in calls {
            let tests = [&[Is(0, *call as u32)], tests].concat();
            self.rule(&tests, libc::SECCOMP_RET_ERRNO | errno as u32);
        }
    }

    /// Ends with `outcome` if every test holds, and otherwise goes on to the next rule.
    fn rule(&mut self, tests: &[Test], outcome: u32) {
        for (index, test) in tests.iter().enumerate() {
            let skip = (2 * (tests.len() - index) - 1) as u8;
            let (offset, jump, value, if_true, if_false) = match *test {
                Is(offset, value) => (offset, libc::BPF_JEQ, value, 0, skip),
                Not(offset, value) => (offset, libc::BPF_JEQ, value, skip, 0),
                AnyBit(offset, bits) => (offset, libc::BPF_JSET, bits, 0, skip),
            };
            self.emit(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset, 0, 0);
            self.emit(libc::BPF_JMP | jump, value, if_true, if_false);
        }
        self.emit(libc::BPF_RET, outcome, 0, 0);
    }

    fn emit(&mut self, operation: u32, k: u32, jt: u8, jf: u8) {
        self.0.push(sock_filter { code: operation as u16, jt, jf, k });
    }
}
