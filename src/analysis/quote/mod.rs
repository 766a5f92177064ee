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
use crate::finance::{DiscountRate, TradingMonth};
use crate::scenario::{Block, CONTRACTS, FORMAT, Holdings, Override, Pool, Purchase, Scenario};
use crate::units::{Amount, Duration, Micros, hours};
use effect::Effect;

/// Buying nodes is weighed once the contract would take this share of its card-hours from others.
const MUCH_DISPLACED: f64 = 0.1;

pub(crate) struct Quote {
    pub(crate) scenario: Scenario,
    pub(crate) contract: Block,
}

struct NewNodes {
    pool: usize,
    purchase: Purchase,
}

struct Quoter<'a> {
    runner: &'a Runner,
    scenario: &'a Scenario,
    contract: &'a Block,
    /// The contract's, among the scenario's tenants.
    name: String,
    pool: usize,
    /// By pool: the work that one card does.
    speeds: Vec<f64>,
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
        let sim_input = self.window_input(scenario)?;
        let quoter = Quoter {
            speeds: sim_input.pool_speeds(),
            runner: self,
            scenario,
            contract,
            name,
            pool: scenario.pool_of(contract),
            term,
            without,
        };
        let as_it_is = quoter.variant(None).ok().map(|variant| quoter.way(&variant, None)).transpose()?;
        let is_too_full =
            as_it_is.as_ref().is_none_or(|way| way.displaced_share > MUCH_DISPLACED || !way.keeps_targets);
        let buying = is_too_full.then(|| quoter.variant_with_new_nodes());
        let cannot_buy = buying.as_ref().and_then(|buying| Some(buying.as_ref().err()?.message().to_owned()));
        let with_new_nodes =
            buying.and_then(Result::ok).map(|(variant, new)| quoter.way(&variant, Some(&new))).transpose()?;
        let Some(outcome) = as_it_is.clone().or(with_new_nodes.clone()) else {
            let lack = quoter.variant(None).err().map(|error| error.message().to_owned()).unwrap_or_default();
            let buying =
                cannot_buy.filter(|reason| *reason != lack).unwrap_or("new nodes would come too late".to_owned());
            let cause = format!("the contract cannot be served: {lack}, and {buying}");
            return Err(Error::new(cause).help("quote fewer cards, a later start, or another pool"));
        };
        let worth =
            |way: &Option<Way>| way.as_ref().filter(|way| way.keeps_targets).map_or(0.0, |way| way.gain.estimate.mean);
        Ok(QuoteResult {
            format: FORMAT,
            version: VERSION,
            contract: contract.clone(),
            pool: scenario.pool_name(quoter.pool).to_owned(),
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
    /// With nodes in the contract's own pool or, failing that, in another that has `buying`, to take the displaced work.
    fn variant_with_new_nodes(&self) -> Result<(Scenario, NewNodes)> {
        let attempt = |pool: usize| {
            let new = self.new_nodes(pool, self.speeds[self.pool] / self.speeds[pool])?;
            Ok((self.variant(Some(&new))?, new))
        };
        let pools = &self.scenario.file.pools;
        let mut others = (0..pools.len()).filter(|&pool| pool != self.pool && pools[pool].buying.is_some());
        attempt(self.pool).or_else(|error| others.find_map(|pool| attempt(pool).ok()).ok_or(error))
    }

    /// As much capacity as the contract takes, delivered as it starts or as soon after as can be. Rented nodes go back as
    /// it ends.
    fn new_nodes(&self, index: usize, cards_for_each: f64) -> Result<NewNodes> {
        let pool = &self.scenario.file.pools[index];
        let lead_time = pool.buying.as_ref().and_then(|buying| buying.lead_time).unwrap_or_default();
        let delivery = self.term.start.max(lead_time.0);
        let owned = self.scenario.holdings()[index].nodes_at(delivery);
        let cards = f64::from(self.contract.cards) * cards_for_each;
        let nodes =
            (cards / f64::from(pool.cards_per_node)).ceil() as u32 + pool.spare_nodes.saturating_sub(owned as u32);
        let max_nodes = pool.buying.as_ref().and_then(|buying| buying.max_nodes);
        let is_rented = pool.cost.capex_per_node.0 == 0.0;
        if is_rented && pool.cost.rent_per_card_hour.0 == 0.0 {
            return Err(Error::new("the pool has no price for a new node"));
        } else if delivery >= self.term.end {
            return Err(Error::new(format!("new nodes take {lead_time} to come, and the term is over by then")));
        } else if let Some(most) = max_nodes.filter(|&most| owned + u64::from(nodes) > most.into()) {
            return Err(Error::new(format!("the pool may own at most {most} nodes")));
        }
        let term = is_rented.then_some(Duration(self.term.end - delivery));
        Ok(NewNodes { pool: index, purchase: Purchase { term, ..pool.order(delivery, nodes) } })
    }

    /// The scenario with the contract at a price of 1, so that its bill counts card-hours. Fails if there is no room.
    fn variant(&self, new: Option<&NewNodes>) -> Result<Scenario> {
        let mut variant = self.scenario.focused_on(self.term.clone(), true);
        variant
            .file
            .contracts
            .insert(self.name.clone(), Block { price_per_card_hour: Amount(1.0), ..self.contract.clone() });
        new.iter().for_each(|new| variant.file.pools[new.pool].purchases.push(new.purchase.clone()));
        variant.resolve_blocks();
        variant.check_fleet(&variant.holdings(), &self.term).map(|()| variant)
    }

    fn way(&self, variant: &Scenario, new: Option<&NewNodes>) -> Result<Way> {
        let with = self.runner.run_span(variant, &every_replication(variant))?;
        let rate = DiscountRate::of_pool(variant, self.pool);
        let [new_nodes, if_idle_after] =
            [false, true].map(|is_sold| new.map_or(0.0, |new| self.present_cost(new, is_sold)));
        let upfront = variant.tariff(self.contract.tariff.as_deref()).1.upfront.unwrap_or_default().0;
        let pairs = || self.without.trade.iter().zip(&with.trade);
        let effects: Vec<Effect> =
            pairs().map(|(without, with)| Effect::of(without, with, rate, upfront, new_nodes)).collect();
        let samples = |sample: &dyn Fn(&Effect) -> Sample| effects.iter().map(sample).collect::<Vec<_>>();
        let floor = Estimate::of(&samples(&|effect| Sample::ratio(effect.loss(), effect.paid_hours)));
        let earned = samples(&|effect| Sample::plain(self.contract.price_per_card_hour.0 * effect.paid_hours));
        let gain = Difference::between(&samples(&|effect| Sample::plain(effect.loss())), &earned);
        let work_h = |month: &TradingMonth| {
            month.pools.iter().zip(&self.speeds).map(|(pool, speed)| pool.allocated * speed).sum::<f64>()
        };
        let displaced_h = pairs().flat_map(|(without, with)| without.iter().zip(with)).map(|(without, with)| {
            let of_contract_h = with.tenants.last().map_or(0.0, |contract| contract.bill.held);
            of_contract_h - (work_h(with) - work_h(without)) / self.speeds[self.pool]
        });
        let contract_h = f64::from(self.contract.cards) * hours(self.contract.term.0) * effects.len() as f64;
        let mean_paid_h = effects.iter().map(|effect| effect.paid_hours).sum::<f64>() / effects.len() as f64;
        let service = with.service.readings(variant);
        let before = self.without.service.readings(self.scenario);
        let is_made_worse = |(index, reading): (usize, &ServiceReading)| {
            let missed_before = before.get(index).filter(|before| before.is_met == Some(false));
            reading.is_met == Some(false) && missed_before.is_none_or(|before| reading.is_much_worse_than(before))
        };
        Ok(Way {
            floor_per_card_hour: floor,
            floor_parts: Effect::floor_parts(&effects),
            gain: gain.expect("both sides have every replication"),
            displaced_share: (displaced_h.sum::<f64>() / contract_h).max(0.0),
            new_nodes: new.map_or(0, |new| new.purchase.nodes),
            new_nodes_pool: new.map(|new| variant.pool_name(new.pool).to_owned()),
            floor_if_idle_after: floor
                .filter(|_| if_idle_after > new_nodes)
                .map(|floor| floor.mean + (if_idle_after - new_nodes) / mean_paid_h),
            keeps_targets: !service.iter().enumerate().any(is_made_worse),
            service,
            set: self.overrides(variant, new),
        })
    }

    /// The annuities of new nodes to the end of the term or, if they are then sold for their residual, all that they lose.
    fn present_cost(&self, new: &NewNodes, is_sold_after: bool) -> f64 {
        let alone = Pool { nodes: 0, buying: None, ..self.scenario.file.pools[new.pool].clone() };
        let sales = Vec::from_iter(is_sold_after.then(|| alone.sale(self.term.end, new.purchase.nodes)));
        let held =
            Holdings::of(&alone, std::slice::from_ref(&new.purchase), &sales, self.scenario.start, self.term.end);
        -held.present_value(DiscountRate::of_pool(self.scenario, new.pool), self.term.end)
    }

    fn overrides(&self, variant: &Scenario, new: Option<&NewNodes>) -> Vec<Override> {
        let contract = Override::of_json(Key::of(&[CONTRACTS, &self.name]), json!(self.contract));
        let purchases = new.map(|new| {
            let key = Key::of(&["pools", variant.pool_name(new.pool), "purchases"]);
            Override::of_json(key, json!(variant.file.pools[new.pool].purchases))
        });
        [contract].into_iter().chain(purchases).collect()
    }
}
