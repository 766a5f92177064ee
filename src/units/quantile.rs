//! Quantiles of a sample.

/// Where each of a sample's n values is taken to stand between 0 and 1.
#[derive(Clone, Copy)]
pub(crate) enum PlottingPosition {
    /// The k-th value stands at (k - 1/2) / n, so that the quantiles have the sample's mean.
    Hazen,
    /// The k-th value stands at k / (n + 1), for a range that predicts a new value: whatever the distribution, a new
    /// value is equally likely to fall in each of the n + 1 gaps that the sample leaves.
    Weibull,
}

/// The value below which a share `p` of the sample lies, interpolated linearly and never beyond the sample's ends.
/// `None` for an empty sample.
pub(crate) fn quantile(sorted: &[f64], p: f64, position: PlottingPosition) -> Option<f64> {
    let last = sorted.len().checked_sub(1)?;
    let index = match position {
        PlottingPosition::Hazen => p * sorted.len() as f64 - 0.5,
        PlottingPosition::Weibull => p * (sorted.len() + 1) as f64 - 1.0,
    };
    let index = index.clamp(0.0, last as f64);
    let below = sorted[index as usize];
    Some(below + (sorted[index.ceil() as usize] - below) * index.fract())
}

pub(crate) fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    quantile(&sorted(values), 0.5, PlottingPosition::Hazen)
}

pub(crate) fn sorted(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut values = Vec::from_iter(values);
    values.sort_unstable_by(f64::total_cmp);
    values
}

#[cfg(test)]
mod tests {
    use super::PlottingPosition::{Hazen, Weibull};
    use super::*;

    #[test]
    fn each_position_interpolates_and_stays_within_the_sample() {
        let at = |p, position| quantile(&[10.0, 20.0, 40.0, 80.0], p, position).unwrap();
        assert_eq!([0.0, 0.125, 0.25, 0.5, 1.0].map(|p| at(p, Hazen)), [10.0, 10.0, 15.0, 30.0, 80.0]);
        assert_eq!([0.0, 0.2, 0.25, 0.5, 0.8].map(|p| at(p, Weibull)), [10.0, 10.0, 12.5, 30.0, 80.0]);
        assert_eq!(median([3.0, 1.0, 2.0]), Some(2.0));
        assert_eq!(median([]), None);
    }
}
