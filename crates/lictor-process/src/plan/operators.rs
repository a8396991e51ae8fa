//! An operator's own program. No rule judges its name, so any visible directory may supply it.

use std::path::{Path, PathBuf};

use lictor_core::{Failure, Refusal};
use lictor_policy::{Caller, Policy};
use lictor_sandbox::Access;

use super::Plan;
use crate::{Settings, Snapshot, Wish, disk};

impl Plan {
    /// As [`Plan::new`], with the program looked for on `path` first.
    pub(crate) fn for_operator(
        mut wish: Wish,
        path: &[PathBuf],
        settings: &Settings,
        snapshot: &Snapshot,
        judge: (&Policy, &Caller),
    ) -> Result<Self, Refusal> {
        let cwd = settings.root.join(wish.cwd.as_deref().unwrap_or("."));
        let is_visible = |real: &Path| snapshot.access(real) > Access::Hidden;
        let mut passed_over = None;
        if let Some(name) = wish.argv.iter_mut().flatten().next() {
            let places = if name.contains('/') { std::slice::from_ref(&cwd) } else { path };
            let named = places.iter().map(|place| disk::in_real_directory(&place.join(&*name)));
            let found = named.filter(|file| disk::is_program(file)).find_map(|file| {
                let real = disk::real(&file);
                if is_visible(&real) {
                    return Some(if is_visible(&file) { file } else { real });
                }
                passed_over.get_or_insert(real);
                None
            });
            if let Some(found) = found.as_deref().and_then(Path::to_str) {
                *name = found.to_owned();
            }
        }

        let mut plan = Self::new(&wish, settings, snapshot, judge)?;
        if let (Some(obstacle), Some(hidden)) = (&mut plan.obstacle, &passed_over) {
            *obstacle = out_of_sight(hidden, settings);
        }
        let own = path.iter().map(|place| disk::real(place)).filter(|real| is_visible(real));
        let own = own.filter_map(|real| real.into_os_string().into_string().ok());
        let mut places = Vec::new();
        for place in own.chain(plan.path.split(':').map(Into::into)) {
            if !places.contains(&place) && !place.contains(':') {
                places.push(place);
            }
        }
        Ok(Self { path: places.join(":"), passed_over, ..plan })
    }
}

fn out_of_sight(program: &Path, settings: &Settings) -> Failure {
    let fix = match program.starts_with(&settings.root) {
        true => "It is in the workspace, so it needs a rule that allows fs:read",
        false => "Add its directory, and any others that it needs, to sandbox.read",
    };
    let program = program.display();
    Failure::new("not_found", format!("{program} is not visible in the sandbox. {fix}."))
}
