//! Doing jobs side by side, while those on one record keep their order.

use std::ops::ControlFlow;
use std::sync::mpsc;
use std::thread;

/// `records` has the records that each job is about. `ended` gets each job's number and result as it comes. Once it
/// breaks, no further job is begun.
pub fn each<T: Send>(
    records: &[Vec<String>],
    workers: usize,
    work: impl Fn(usize) -> T + Sync,
    mut ended: impl FnMut(usize, T) -> ControlFlow<()>,
) {
    let (mut waiting, mut running): (Vec<usize>, Vec<usize>) = ((0..records.len()).collect(), Vec::new());
    let (sender, results) = mpsc::channel();
    thread::scope(|scope| {
        loop {
            let is_free = |at: &usize| {
                let mut earlier = running.iter().chain(&waiting[..*at]);
                !earlier.any(|&other| records[other].iter().any(|record| records[waiting[*at]].contains(record)))
            };
            if let Some(at) = (0..waiting.len()).filter(|_| running.len() < workers).find(is_free) {
                let (job, sender, work) = (*running.push_mut(waiting.remove(at)), sender.clone(), &work);
                // A job that panics must still report, or the others would be waited for in vain.
                scope.spawn(move || {
                    sender.send((job, std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(job)))))
                });
            } else if let Some(Ok((job, result))) = (!running.is_empty()).then(|| results.recv()) {
                running.retain(|&own| own != job);
                if ended(job, result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).is_break() {
                    waiting.clear();
                }
            } else {
                break;
            }
        }
    });
}

#[cfg(test)]
mod tests {
    use std::sync::{Barrier, Mutex};

    use super::*;

    #[test]
    fn jobs_on_different_records_overlap_and_those_on_one_keep_their_order() {
        let records = ["a", "a", "b", "a"].map(|record| vec![record.to_owned()]);
        let (meeting, begun) = (Barrier::new(2), Mutex::new(Vec::new()));
        let work = |job: usize| {
            if job.is_multiple_of(2) {
                meeting.wait();
            }
            begun.lock().unwrap().push(job);
        };
        each(&records, 4, work, |_, ()| ControlFlow::Continue(()));
        assert_eq!(begun.into_inner().unwrap().into_iter().filter(|&job| job != 2).collect::<Vec<_>>(), [0, 1, 3]);
    }
}
