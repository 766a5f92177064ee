//! Work on the current rayon pool, with the results in order.
//!
//! rayon's iterators make much code for each closure, so all work goes through two functions that take a `dyn` one.

use std::sync::Mutex;

use rayon::prelude::*;

type Work<'a> = &'a (dyn Fn(usize) + Sync);

/// `work` of each of `items`.
pub(in crate::analysis) fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    map_indices(items.len(), |index| work(&items[index]))
}

/// `work` of each index below `count`.
pub(in crate::analysis) fn map_indices<R: Send>(count: usize, work: impl Fn(usize) -> R + Sync) -> Vec<R> {
    collect(count, &work, in_any_order)
}

/// As [`map_indices`], but the indices are begun in order.
pub(in crate::analysis) fn map_indices_in_turn<R: Send>(count: usize, work: impl Fn(usize) -> R + Sync) -> Vec<R> {
    collect(count, &work, in_turn)
}

fn collect<R: Send>(count: usize, work: &(dyn Fn(usize) -> R + Sync), schedule: fn(usize, Work<'_>)) -> Vec<R> {
    let results: Vec<Mutex<Option<R>>> = (0..count).map(|_| Mutex::new(None)).collect();
    schedule(count, &|index| {
        let result = work(index);
        *results[index].lock().expect("nothing panics under this lock") = Some(result);
    });
    results.into_iter().map(|result| result.into_inner().ok().flatten().expect("every index was worked on")).collect()
}

fn in_any_order(count: usize, work: Work<'_>) {
    (0..count).into_par_iter().with_max_len(1).for_each(work);
}

fn in_turn(count: usize, work: Work<'_>) {
    (0..count).par_bridge().for_each(work);
}
