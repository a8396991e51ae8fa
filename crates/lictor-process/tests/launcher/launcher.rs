//! The sandbox's launcher, and nothing else.

fn main() {
    lictor_sandbox::launcher::enter_if_asked();
}
