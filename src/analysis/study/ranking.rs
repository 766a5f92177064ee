//! Sets each point of a study against the best, replication by replication.

use super::goal::fails_within_reach_of;
use super::{Study, StudyResult};
use crate::analysis::{Difference, Sample};

pub(super) struct Ranking {
    pub(super) figure: String,
    is_more_better: bool,
}

/// What ranking needs to know of one point.
#[derive(Default)]
pub(super) struct Standing {
    /// Of the figure that it is ranked by, if that is measured in each replication.
    pub(super) samples: Option<Vec<Sample>>,
    pub(super) is_as_written: bool,
}

impl Ranking {
    /// With no goal, the first of `show` ranks the points if it is clear which way is better.
    pub(super) fn of(study: &Study, show: &[String]) -> Option<Self> {
        if let Some(figure) = study.goal.objective() {
            return Some(Self { figure: figure.clone(), is_more_better: study.goal.maximize.is_some() });
        }
        let figure = show.first()?.clone();
        let is_more_better = ["profit", "lifetime.npv"].contains(&figure.as_str());
        let is_a_cost =
            ["cost.total", "break_even.per_card_hour", "break_even.list_per_card_hour"].contains(&figure.as_str());
        (is_more_better || is_a_cost).then_some(Self { figure, is_more_better })
    }

    pub(super) fn apply(self, result: &mut StudyResult, standings: &[Standing]) {
        if result.points.len() < 2 {
            return;
        }
        let score = |index: usize| {
            let point = &result.points[index];
            point.result.as_ref().filter(|run| {
                point.meets_requirements && run.is_adequate() && !fails_within_reach_of(&self.figure, run)
            })?;
            let mean = point.figures.get(&self.figure).copied().flatten()?.mean;
            Some((index, if self.is_more_better { -mean } else { mean }))
        };
        let unaimed = (0..result.points.len()).filter_map(score).min_by(|a, b| a.1.total_cmp(&b.1));
        result.leading_point =
            if result.goal.objective().is_some() { result.best_point } else { unaimed.map(|(index, _)| index) };
        if let Some(best) = result.leading_point.and_then(|index| standings[index].samples.as_ref()) {
            for (point, standing) in result.points.iter_mut().zip(standings) {
                point.difference_from_best =
                    standing.samples.as_ref().and_then(|samples| Difference::between(best, samples));
            }
        }
        result.ranked_by = Some(self.figure);
    }
}
