//! One span of the planning period, simulated on its own. Quotes and plans are built of these.

use crate::analysis::run::later_service::PooledService;
use crate::analysis::{Progress, Runner};
use crate::error::{Error, Result};
use crate::finance::{FinanceModel, TradingMonth};
use crate::scenario::Scenario;

pub(super) struct SpanOutcome {
    /// By replication, and then by month.
    pub(super) trade: Vec<Vec<TradingMonth>>,
    /// By replication: the present value of revenue less running costs.
    pub(super) trading_values: Vec<f64>,
    pub(super) service: PooledService,
}

impl Runner {
    /// Runs these replications of the span that `scenario` is focused on.
    pub(super) fn run_span(&self, scenario: &Scenario, replications: &[u32]) -> Result<SpanOutcome> {
        let sim_input = self.sim_input(scenario)?;
        self.tell(Progress::Planned(replications.len() as u64));
        let ledgers = self.replicate(&sim_input, replications.iter().copied())?;
        let finance = FinanceModel::new(scenario, &sim_input);
        let projection = finance.projection().expect("a scenario with a focus follows it");
        let trade: Vec<_> = ledgers.iter().map(|ledger| projection.months(ledger)).collect();
        let trading_values = trade.iter().map(|months| projection.trading_value(months)).collect::<Option<_>>();
        Ok(SpanOutcome {
            trading_values: trading_values.ok_or_else(|| unpriced(scenario))?,
            service: PooledService::of(&sim_input, &ledgers, &projection.span),
            trade,
        })
    }
}

pub(super) fn every_replication(scenario: &Scenario) -> Vec<u32> {
    (0..scenario.file.run.replications).collect()
}

pub(super) fn unpriced(scenario: &Scenario) -> Error {
    let error = Error::new("some work has no list price, so there is no telling what it is worth")
        .help("give each pool a `price_per_card_hour`; a price of 0 weighs only the costs");
    scenario.document.locate(error)
}
