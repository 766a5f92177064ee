//! Whether to take a contract for a block of cards: its term is run with it and without it, on the same random numbers.

mod effect;
mod result;

use std::ops::Range;

use serde_json::json;

pub(crate) use result::{Decision, QuoteResult, Way};

use super::run::VERSION;
use super::run::later_service::ServiceReading;
use super::span::{SpanOutcome, every_replication};
use super::{Difference, Estimate, Runner, Sample, warnings};
use crate::error::{Error, Key, Result};
use crate::finance::DiscountRate;
use crate::scenario::{Block, CONTRACTS, FORMAT, Holdings, Override, Pool, Purchase, Retirement, Scenario};
use crate::units::{Amount, Duration, Micros, When, hours};
use effect::Effect;

/// Buying nodes is weighed once the contract would take this share of its card-hours from others.
const MUCH_DISPLACED: f64 = 0.1;

pub(crate) struct Quote {
    pub(crate) scenario: Scenario,
    pub(crate) contract: Block,
}

struct Quoter<'a> {
    runner: &'a Runner,
    scenario: &'a Scenario,
    contract: &'a Block,
    /// The contract's, among the scenario's tenants.
    name: String,
    pool: usize,
    term: Range<Micros>,
    without: SpanOutcome,
}

impl Runner {
    pub(crate) fn quote(&self, quote: &Quote) -> Result<QuoteResult> {
        let Quote { scenario, contract } = quote;
        scenario.check_offer(contract)?;
        let term = scenario.term_of(contract);
        let names = (1..).map(|number| if number == 1 { "quote".to_owned() } else { format!("quote-{number}") });
        let name =
            names.into_iter().find(|name| scenario.tenants().all(|entry| entry.name != name)).unwrap_or_default();
        let without = self.run_span(&scenario.focused_on(term.clone(), true), &every_replication(scenario))?;
        let quoter = Quoter { runner: self, scenario, contract, name, pool: scenario.pool_of(contract), term, without };
        let as_it_is = quoter.variant(None).ok().map(|variant| quoter.way(&variant, None)).transpose()?;
        let is_too_full =
            as_it_is.as_ref().is_none_or(|way| way.displaced_share > MUCH_DISPLACED || !way.keeps_targets);
        let buying = is_too_full
            .then(|| quoter.purchase().and_then(|purchase| Ok((quoter.variant(Some(&purchase))?, purchase))));
        let cannot_buy = buying.as_ref().and_then(|buying| Some(buying.as_ref().err()?.message().to_owned()));
        let with_new_nodes =
            buying.and_then(Result::ok).map(|(variant, purchase)| quoter.way(&variant, Some(&purchase))).transpose()?;
        let Some(outcome) = as_it_is.clone().or(with_new_nodes.clone()) else {
            let lack = quoter.variant(None).err().map(|error| error.message().to_owned()).unwrap_or_default();
            let cause = format!("the contract cannot be served: {lack}, and {}", cannot_buy.unwrap_or_default());
            return Err(Error::new(cause).help("quote fewer cards, a later start, or another pool"));
        };
        let worth =
            |way: &Option<Way>| way.as_ref().filter(|way| way.keeps_targets).map_or(0.0, |way| way.gain.estimate.mean);
        let sim_input = self.window_input(scenario)?;
        Ok(QuoteResult {
            format: FORMAT,
            version: VERSION,
            contract: contract.clone(),
            pool: sim_input.pools[quoter.pool].name.clone(),
            from: scenario.date_at(quoter.term.start).to_string(),
            decision: match (worth(&as_it_is), worth(&with_new_nodes)) {
                (own, bought) if bought > own.max(0.0) => Decision::AcceptWithNewNodes,
                (own, _) if own > 0.0 => Decision::Accept,
                _ => Decision::Refuse,
            },
            fits_fleet: as_it_is.is_some(),
            outcome,
            with_new_nodes,
            cannot_buy,
            service_without: quoter.without.service.readings(scenario),
            inputs: sim_input.inputs(scenario),
            warnings: warnings::of_later_years(scenario, &sim_input),
            scenario: scenario.file.clone(),
        })
    }
}

impl Quoter<'_> {
    /// Enough nodes to hold the whole contract, delivered as it starts. Rented ones go back as it ends.
    fn purchase(&self) -> Result<Purchase> {
        let pool = &self.scenario.file.pools[self.pool];
        let lead_time = pool.buying.as_ref().and_then(|buying| buying.lead_time).unwrap_or_default();
        let nodes = self.contract.cards.div_ceil(pool.cards_per_node);
        let owned = self.scenario.holdings()[self.pool].nodes_at(self.term.start);
        let max_nodes = pool.buying.as_ref().and_then(|buying| buying.max_nodes);
        let is_rented = pool.cost.capex_per_node.0 == 0.0;
        if is_rented && pool.cost.rent_per_card_hour.0 == 0.0 {
            return Err(Error::new("the pool has no price for a new node"));
        } else if lead_time.0 > self.term.start {
            return Err(Error::new(format!("new nodes take {lead_time} to come, which is after the term starts")));
        } else if let Some(most) = max_nodes.filter(|&most| owned + u64::from(nodes) > most.into()) {
            return Err(Error::new(format!("the pool may own at most {most} nodes")));
        }
        let spares = pool.spare_nodes.saturating_sub(owned as u32);
        Ok(Purchase { term: is_rented.then_some(self.contract.term), ..pool.order(self.term.start, nodes + spares) })
    }

    /// The scenario with the contract at a price of 1, so that its bill counts card-hours. Fails if there is no room.
    fn variant(&self, purchase: Option<&Purchase>) -> Result<Scenario> {
        let mut variant = self.scenario.focused_on(self.term.clone(), true);
        variant
            .file
            .contracts
            .insert(self.name.clone(), Block { price_per_card_hour: Amount(1.0), ..self.contract.clone() });
        variant.file.pools[self.pool].purchases.extend(purchase.cloned());
        variant.resolve_blocks();
        variant.check_fleet(&variant.holdings(), &self.term).map(|()| variant)
    }

    fn way(&self, variant: &Scenario, purchase: Option<&Purchase>) -> Result<Way> {
        let with = self.runner.run_span(variant, &every_replication(variant))?;
        let rate = DiscountRate::of_pool(variant, self.pool);
        let hardware = |scenario: &Scenario| scenario.holdings()[self.pool].present_value(rate, self.term.end);
        let new_nodes = hardware(&self.scenario.focused_on(self.term.clone(), true)) - hardware(variant);
        let upfront = variant.tariff(self.contract.tariff.as_deref()).1.upfront.unwrap_or_default().0;
        let pairs = || self.without.trade.iter().zip(&with.trade);
        let effects: Vec<Effect> =
            pairs().map(|(without, with)| Effect::of(without, with, rate, upfront, new_nodes)).collect();
        let samples = |sample: &dyn Fn(&Effect) -> Sample| effects.iter().map(sample).collect::<Vec<_>>();
        let floor = Estimate::of(&samples(&|effect| Sample::ratio(effect.loss(), effect.paid_hours)));
        let earned = samples(&|effect| Sample::plain(self.contract.price_per_card_hour.0 * effect.paid_hours));
        let gain = Difference::between(&samples(&|effect| Sample::plain(effect.loss())), &earned);
        let displaced_h = pairs().flat_map(|(without, with)| without.iter().zip(with)).map(|(without, with)| {
            without
                .tenants
                .iter()
                .zip(&with.tenants)
                .map(|(before, after)| before.bill.held - after.bill.held)
                .sum::<f64>()
        });
        let contract_h = f64::from(self.contract.cards) * hours(self.contract.term.0) * effects.len() as f64;
        let mean_paid_h = effects.iter().map(|effect| effect.paid_hours).sum::<f64>() / effects.len() as f64;
        let service = with.service.readings(variant);
        let before = self.without.service.readings(self.scenario);
        let is_newly_missed = |(index, reading): (usize, &ServiceReading)| {
            reading.is_met == Some(false) && before.get(index).is_none_or(|before| before.is_met != Some(false))
        };
        Ok(Way {
            floor_per_card_hour: floor,
            floor_parts: Effect::floor_parts(&effects),
            gain: gain.expect("both sides have every replication"),
            displaced_share: (displaced_h.sum::<f64>() / contract_h).max(0.0),
            new_nodes: purchase.map_or(0, |purchase| purchase.nodes),
            floor_if_idle_after: floor.zip(purchase.filter(|purchase| purchase.term.is_none())).map(
                |(floor, purchase)| floor.mean + (self.cost_if_idle_after(purchase, rate) - new_nodes) / mean_paid_h,
            ),
            keeps_targets: !service.iter().enumerate().any(is_newly_missed),
            service,
            set: self.overrides(variant, purchase.is_some()),
        })
    }

    /// The present cost of nodes that are bought for the term, and then sold for their residual.
    fn cost_if_idle_after(&self, purchase: &Purchase, rate: DiscountRate) -> f64 {
        let pool = &self.scenario.file.pools[self.pool];
        let alone = Pool { nodes: 0, ..pool.clone() };
        let sale =
            Retirement { at: When::After(Duration(self.term.end)), nodes: purchase.nodes, resale_per_node: None };
        let held = Holdings::of(&alone, std::slice::from_ref(purchase), &[sale], self.scenario.start, self.term.end);
        -held.present_value(rate, self.term.end)
    }

    fn overrides(&self, variant: &Scenario, has_purchase: bool) -> Vec<Override> {
        let (pool_name, pool) = variant.file.pools.get_index(self.pool).expect("the pool was checked");
        let contract = Override::of_json(Key::of(&[CONTRACTS, &self.name]), json!(self.contract));
        let purchases =
            has_purchase.then(|| Override::of_json(Key::of(&["pools", pool_name, "purchases"]), json!(pool.purchases)));
        [contract].into_iter().chain(purchases).collect()
    }
}
