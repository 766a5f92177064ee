//! The demand of each replication, month by month, against the work that nodes can do. Both are in cards at speed 1.

use crate::analysis::Run;
use crate::finance::FinanceModel;
use crate::units::{MONTH, Micros, hours};

pub(super) struct Demand {
    /// By replication, and then by month.
    work: Vec<Vec<f64>>,
    /// By month.
    means: Vec<f64>,
    /// By pool: what one node does.
    pub(super) node_work: Vec<f64>,
}

impl Demand {
    pub(super) fn of(run: &Run) -> Self {
        let finance = FinanceModel::new(&run.scenario, &run.sim_input);
        let projection = finance.projection().expect("a plan has a period");
        let of_replication = |ledger| {
            let months = projection.months(ledger).into_iter();
            let each = months.map(|month| {
                month.tenants.iter().map(|tenant| tenant.work).sum::<f64>() / hours(month.span.end - month.span.start)
            });
            each.collect::<Vec<f64>>()
        };
        let work: Vec<Vec<f64>> = run.ledgers.iter().map(of_replication).collect();
        let mean = |month: usize| work.iter().map(|months| months[month]).sum::<f64>() / work.len() as f64;
        let speeds = run.sim_input.pool_speeds().into_iter().zip(&run.sim_input.pools);
        Self {
            means: (0..work[0].len()).map(mean).collect(),
            node_work: speeds.map(|(speed, pool)| speed * f64::from(pool.cards_per_node)).collect(),
            work,
        }
    }

    pub(super) fn replications(&self) -> usize {
        self.work.len()
    }

    pub(super) fn is_uncertain(&self) -> bool {
        self.work
            .iter()
            .any(|months| months.iter().zip(&self.means).any(|(own, mean)| (own - mean).abs() > 1e-6 * mean))
    }

    pub(super) fn mean_work(&self, time: Micros) -> f64 {
        self.means[(time / MONTH) as usize]
    }

    pub(super) fn peak_work(&self) -> f64 {
        self.means.iter().copied().fold(0.0, f64::max)
    }

    /// What one replication expects at `time`, from the last whole month before `seen_until`: the forecast, scaled by how
    /// that month stood against it.
    pub(super) fn expected_work(&self, replication: usize, seen_until: Micros, time: Micros) -> f64 {
        let seen = ((seen_until / MONTH) as usize).checked_sub(1).filter(|&month| self.means[month] > 0.0);
        self.mean_work(time) * seen.map_or(1.0, |month| self.work[replication][month] / self.means[month])
    }

    /// The nodes that `pool` needs for the whole of `fleet` to be able to do so much work.
    pub(super) fn nodes_for(&self, work: f64, fleet: &[u32], pool: usize) -> u32 {
        let others = fleet.iter().zip(&self.node_work).enumerate().filter(|&(other, _)| other != pool);
        let of_others: f64 = others.map(|(_, (&nodes, work))| f64::from(nodes) * work).sum();
        ((work - of_others) / self.node_work[pool]).ceil() as u32
    }
}
