//! The arguments of `quote` and `plan`. These comments are their help.

use std::path::PathBuf;

use clap::Args;

use super::args::Changes;
use crate::analysis::quote;
use crate::app::command::Command;
use crate::error::Result;
use crate::scenario::{Block, Scenario, ServiceTarget};
use crate::units::{Amount, Duration, Quantity, Share, When};

#[derive(Args)]
pub(super) struct Quote {
    /// A scenario file with list prices
    scenario: PathBuf,
    #[command(flatten)]
    offer: Offer,
    #[command(flatten)]
    changes: Changes,
    /// Also write JSON, CSV, the chart and report.html here
    #[arg(long, value_name = "DIR")]
    pub(super) out: Option<PathBuf>,
}

// Python's `quote` takes arguments of the same names.
#[derive(Args, serde::Deserialize)]
pub(in crate::app) struct Offer {
    /// The whole cards that are paid for in every hour, used or not
    #[arg(long, value_name = "N")]
    cards: u32,
    /// How long the contract lasts, as in 18mo
    #[arg(long, value_name = "TIME", value_parser = Duration::from_text)]
    term: Duration,
    /// The price offered for each card-hour
    #[arg(long, value_name = "PRICE", value_parser = Amount::from_text)]
    price: Amount,
    /// When the term starts: a date, or a time from the start of the scenario, as in 3mo [default: at once]
    #[arg(long, value_name = "WHEN", value_parser = When::from_text)]
    #[serde(rename = "start")]
    from: Option<When>,
    /// The pool that supplies the cards [default: the first that starts with nodes]
    #[arg(long, value_name = "NAME")]
    pool: Option<String>,
    /// The share of the cards that the customer keeps busy [default: 100%]
    #[arg(long, value_name = "SHARE", value_parser = Share::from_text)]
    used: Option<Share>,
    /// A tariff of the scenario that gives the contract's SLA and its upfront part
    #[arg(long, value_name = "NAME")]
    tariff: Option<String>,
    /// The availability that the contract must get, as in 99.5%
    #[arg(long, value_name = "SHARE", value_parser = Share::from_text)]
    availability: Option<Share>,
}

#[derive(Args)]
pub(super) struct Plan {
    /// A scenario file with `buying` in one pool or more
    scenario: PathBuf,
    #[command(flatten)]
    changes: Changes,
    /// Also write JSON, CSVs, charts and report.html here
    #[arg(long, value_name = "DIR")]
    pub(super) out: Option<PathBuf>,
}

impl Offer {
    pub(in crate::app) fn command(self, scenario: Scenario) -> Command {
        let Self { cards, term, price, from, pool, used, tariff, availability } = self;
        let target = availability.map(|_| ServiceTarget { availability, ..ServiceTarget::default() });
        let contract = Block { cards, price_per_card_hour: price, from, term, pool, used, tariff, target };
        Command::Quote(quote::Quote { scenario, contract })
    }
}

impl Quote {
    pub(super) fn command(self) -> Result<Command> {
        Ok(self.offer.command(self.changes.load(&self.scenario)?))
    }
}

impl Plan {
    pub(super) fn command(self) -> Result<Command> {
        self.changes.load(&self.scenario).map(Command::Plan)
    }
}
