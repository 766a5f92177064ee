//! Stable sorts for lists that are not on the simulator's hot path.
//!
//! The standard library compiles a whole sort for each closure. These share one, which keeps the build short.

use std::cmp::Ordering;

pub(crate) trait Sorting<T> {
    fn sort_ascending(&mut self, value: impl Fn(&T) -> f64);

    fn sort_descending(&mut self, value: impl Fn(&T) -> f64) {
        self.sort_ascending(|item| -value(item));
    }

    fn sort_on<K: Ord>(&mut self, key: impl Fn(&T) -> K);
}

impl<T> Sorting<T> for [T] {
    fn sort_ascending(&mut self, value: impl Fn(&T) -> f64) {
        let order = order_by(self.len(), &|a, b| value(&self[a]).total_cmp(&value(&self[b])));
        rearrange(order, &mut |a, b| self.swap(a, b));
    }

    fn sort_on<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        let order = order_by(self.len(), &|a, b| key(&self[a]).cmp(&key(&self[b])));
        rearrange(order, &mut |a, b| self.swap(a, b));
    }
}

fn order_by(length: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut order: Vec<usize> = (0..length).collect();
    order.sort_by(|&a, &b| compare(a, b));
    order
}

/// Brings the item at `order[place]` to each `place`, one cycle of the permutation at a time.
fn rearrange(mut order: Vec<usize>, swap: &mut dyn FnMut(usize, usize)) {
    for start in 0..order.len() {
        let mut place = start;
        while order[place] != start {
            let source = std::mem::replace(&mut order[place], place);
            swap(place, source);
            place = source;
        }
        order[place] = place;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(crate::seeded_cases(200))]
        #[test]
        fn agrees_with_the_standard_stable_sort(keys in proptest::collection::vec(0..9_u8, 0..40)) {
            let mut expected: Vec<(usize, u8)> = keys.into_iter().enumerate().collect();
            let mut sorted = expected.clone();
            expected.sort_by_key(|&(_, key)| std::cmp::Reverse(key));
            sorted.sort_descending(|&(_, key)| key.into());
            proptest::prop_assert_eq!(sorted, expected);
        }
    }
}
