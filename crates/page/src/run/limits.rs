//! Sizes past which a run is refused. Each is well above real use.

use crate::page::Page;
use crate::run::Run;

pub const MAX_RUN_BYTES: usize = 64 << 20;
pub const MAX_STEPS: usize = 2_000;
pub const MAX_TREE_DEPTH: usize = 256;
pub const MAX_NAME_BYTES: usize = 500;
pub const MAX_TASK_CHARACTERS: usize = 200_000;

/// The limit that a run is past.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OverLimit {
    #[error("the run is larger than the limit of {} MiB; split it, or record smaller pages", MAX_RUN_BYTES >> 20)]
    Bytes,
    #[error("the run has {0} steps and the limit is {MAX_STEPS}; split it into one run a task")]
    Steps(usize),
    #[error("a page's tree is deeper than the limit of {MAX_TREE_DEPTH} levels; record it without empty wrappers")]
    TreeDepth,
    #[error("the task is longer than the limit of {MAX_TASK_CHARACTERS} characters; keep only the instruction")]
    Task,
    #[error("an id or an app's name is longer than the limit of {MAX_NAME_BYTES} bytes; give a shorter one")]
    Name,
}

pub fn check(run: &Run) -> Result<(), OverLimit> {
    if run.steps.len() > MAX_STEPS {
        return Err(OverLimit::Steps(run.steps.len()));
    }
    check_task(&run.task)?;
    if run.pages().flatten().any(is_too_deep) { Err(OverLimit::TreeDepth) } else { Ok(()) }
}

pub fn check_name(name: &str) -> Result<(), OverLimit> {
    if name.len() > MAX_NAME_BYTES { Err(OverLimit::Name) } else { Ok(()) }
}

pub fn check_task(task: &str) -> Result<(), OverLimit> {
    if task.chars().nth(MAX_TASK_CHARACTERS).is_some() { Err(OverLimit::Task) } else { Ok(()) }
}

fn is_too_deep(page: &Page) -> bool {
    // Each level is indented more than the last, so such a tree has at least this many bytes of indentation.
    if page.tree.len() < MAX_TREE_DEPTH * MAX_TREE_DEPTH / 2 {
        return false;
    }
    let mut open: Vec<usize> = Vec::new();
    page.tree.lines().filter(|line| !line.trim_start().is_empty()).any(|line| {
        let indent = line.len() - line.trim_start().len();
        open.truncate(open.partition_point(|&outer| outer < indent));
        open.push(indent);
        open.len() > MAX_TREE_DEPTH
    })
}
