//! Finding where a test turns from true to false.

/// Halves the range so many times, and gives what is left of it. `is_below` holds below the point sought.
pub(crate) fn bisect((mut low, mut high): (f64, f64), steps: u32, is_below: impl Fn(f64) -> bool) -> (f64, f64) {
    for _ in 0..steps {
        let middle = (low + high) / 2.0;
        if is_below(middle) { low = middle } else { high = middle }
    }
    (low, high)
}
