//! All that a request will touch, found and pinned before it is judged.

use std::sync::Arc;

use lictor_core::{Failure, Refusal, RefusalCode};
use regex::bytes::Regex;

use crate::disk::{OpenFile, Tree, TreeError};
use crate::path::{Access, Last, Place, Shield};
use crate::request::{Verb, Wish};
use crate::stop::Stop;
use crate::{FileKind, Workspace, failure, ops};

/// Making one changes nothing. What is missing or in the way is not an error yet: the plan keeps
/// it, and the operation reports it.
pub(crate) struct Plan {
    pub(crate) wish: Arc<Wish>,
    pub(crate) shield: Shield,
    pub(crate) place: Place,
    pub(crate) held: Held,
    /// Whether a rule or a person may have let a write through only because the file was new.
    pub(crate) must_create: bool,
}

/// What an operation needs beyond its place.
pub(crate) enum Held {
    Nothing,
    File(Result<OpenFile, Failure>),
    Pattern(Regex),
    /// What is moved to `to`, or else deleted.
    Tree {
        tree: Result<Tree, TreeError>,
        to: Option<Box<Place>>,
    },
}

impl Plan {
    pub(crate) fn new(
        workspace: &Workspace,
        wish: Arc<Wish>,
        stop: &Stop,
    ) -> Result<Self, Refusal> {
        check_arguments(&wish)?;
        let shield = workspace.shield();
        let contents = |access| Place::find_contents(&workspace.root, &shield, &wish.path, access);
        let (place, held) = match &wish.verb {
            Verb::Read { .. } => {
                let place = contents(Access::Read)?;
                let file = open_file(&place, &shield);
                (place, Held::File(file))
            }
            Verb::List { .. } => (contents(Access::Read)?, Held::Nothing),
            Verb::Search { pattern } => {
                (contents(Access::Read)?, Held::Pattern(ops::compile_pattern(pattern)?))
            }
            Verb::Write { .. } | Verb::Edit { .. } => (contents(Access::Write)?, Held::Nothing),
            Verb::Move { to } => whole_tree(workspace, &shield, &wish.path, Some(to), stop)?,
            Verb::Delete => whole_tree(workspace, &shield, &wish.path, None, stop)?,
        };
        Ok(Self { wish, shield, place, held, must_create: false })
    }

    pub(crate) fn destination(&self) -> Option<&Place> {
        if let Held::Tree { to, .. } = &self.held { to.as_deref() } else { None }
    }

    pub(crate) fn tree(&self) -> Option<&Tree> {
        if let Held::Tree { tree, .. } = &self.held { tree.as_ref().ok() } else { None }
    }

    /// Drops what is under the top. It then goes unjudged, so the plan can no longer run.
    pub(crate) fn forget_tree(&mut self) {
        if let Held::Tree { tree, .. } = &mut self.held {
            *tree = Err(failure::changed(&self.place.resource).into());
        }
    }

    /// The place whose missing directories the operation would make.
    pub(crate) fn place_to_make(&self) -> Option<&Place> {
        matches!(self.wish.verb, Verb::Write { .. }).then_some(&self.place).or(self.destination())
    }

    /// Refuses a tree that is too large to judge. That tells of the tree, so it comes last.
    pub(crate) fn within_bounds(&self) -> Result<(), Refusal> {
        let Held::Tree { tree: Err(TreeError::TooLarge), .. } = self.held else { return Ok(()) };
        let message = format!(
            "{:?} holds more than 100,000 entries, 128 levels or 32 MiB of paths, which is too \
             much to judge at once. Move or delete its parts one by one.",
            self.place.resource
        );
        Err(Refusal::new(RefusalCode::TooLarge, message))
    }
}

fn check_arguments(wish: &Wish) -> Result<(), Refusal> {
    let message = match &wish.verb {
        Verb::Read { limit: Some(0), .. } => "The limit is 0. Ask for at least one byte.",
        Verb::Write { .. } if wish.path.ends_with('/') => {
            "The path ends with a slash. Name a file: its directories are made with it."
        }
        Verb::Edit { old, .. } if old.is_empty() => {
            "The old text is empty. Quote the text to replace, or write the whole file."
        }
        _ => return Ok(()),
    };
    Err(Refusal::invalid(message))
}

pub(crate) fn open_file(place: &Place, shield: &Shield) -> Result<OpenFile, Failure> {
    let (pin, _) = place.existing()?;
    let opened = OpenFile::open(&pin.dir, &pin.name, &place.resource, shield, Access::Read)?;
    opened.ok_or_else(|| failure::not_found(&place.resource))
}

fn whole_tree(
    workspace: &Workspace,
    shield: &Shield,
    from: &str,
    to: Option<&String>,
    stop: &Stop,
) -> Result<(Place, Held), Refusal> {
    let place = entry(workspace, shield, from)?;
    let to = to.map(|to| entry(workspace, shield, to).map(Box::new)).transpose()?;
    let longest = place.resource.len().max(to.as_ref().map_or(0, |to| to.resource.len()));
    let tree = Tree::record(&place, longest, stop);
    if tree.as_ref().is_ok_and(|tree| holds_protected_dir(tree, shield)) {
        return Err(Shield::refusal(from, Access::Write));
    }
    Ok((place, Held::Tree { tree, to }))
}

/// A name that is to appear or go, with all under it.
fn entry(workspace: &Workspace, shield: &Shield, spelled: &str) -> Result<Place, Refusal> {
    let place = Place::find(&workspace.root, shield, spelled, Last::Keep, Access::Write)?;
    if place.real == workspace.root.path {
        return Err(Refusal::protected(
            "The workspace's root cannot be moved, replaced or deleted. Name something in it.",
        ));
    }
    if shield.depends_on(&place.real) {
        return Err(Shield::refusal(spelled, Access::Write));
    }
    Ok(place)
}

/// A bind mount can show a protected directory under a name that no protection has.
fn holds_protected_dir(tree: &Tree, shield: &Shield) -> bool {
    tree.stat.kind == FileKind::Directory
        && (shield.recognises(&tree.stat, Access::Write)
            || tree.children.iter().any(|child| holds_protected_dir(child, shield)))
}
