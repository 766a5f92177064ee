//! Gathers the bills and the searches into a verdict.

use indexmap::IndexMap;

use super::book::DOLLAR;
use super::costing::{Choice, OptionBill, Workload, cheapest};
use super::kinds::Kind;
use super::offers::{Hire, ServerOffers};
use super::profile::{MONTH_H, MONTH_S};
use super::result::{AlwaysOn, ApiCost, BreakEven, BusyHours, Capacity, Curves, Quote, Usage, Verdict};
use super::scaling::whole;
use super::search::{self, VolumeScan};
use super::{Purchase, warnings};
use crate::scenario::FORMAT;

impl Purchase {
    /// Costs every option, and finds where the cheapest changes.
    pub fn compare(&self) -> Verdict {
        let market = &self.market;
        let volume = self.volume;
        let arrivals = &self.arrivals;
        let levelled = &arrivals.levelled(volume.batch_share);
        let work = Workload { output: volume.output, batch_share: volume.batch_share, arrivals, levelled };
        let bills = market.bills(work);
        let scan = VolumeScan::new(market, work);
        let offers = market.servers.as_ref();
        let mut options: IndexMap<_, _> =
            bills.iter().map(|bill| (market.key(bill.choice), self.quote(bill, &scan))).collect();
        options.sort_by(|_, a, _, b| a.monthly.total_cmp(&b.monthly));
        let curve = |at: usize| scan.points.iter().map(|(_, bills)| bills[at].monthly()).collect();
        let crossovers = scan.crossovers();
        let mut verdict = Verdict {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            name: self.file.name.clone().unwrap_or_default(),
            currency: self.file.currency.as_deref().unwrap_or(DOLLAR).to_owned(),
            cheapest: cheapest(&bills).map(|bill| market.key(bill.choice)),
            traffic: Usage {
                input_per_month: volume.requests() * volume.prompt.input,
                cached_per_month: volume.requests() * volume.prompt.cached,
                output_per_month: volume.output,
                requests_per_month: volume.requests(),
                batch_share: volume.batch_share,
                peak_to_mean: arrivals.peak(),
                step_s: arrivals.step_s,
            },
            server: offers.map(|offers| self.capacity(offers, work)),
            always_on: offers.map(|offers| always_on(offers, work)),
            busy_hours: offers.map(|offers| {
                let load = work.output / offers.server.useful_per_month();
                BusyHours {
                    hours: load * MONTH_H,
                    monthly: offers.hires.get(&Kind::OnDemand).map(|hire| load * hire.rent),
                }
            }),
            apis: market
                .apis
                .iter()
                .zip(&bills)
                .map(|(api, bill)| (api.name.clone(), api_cost(bill, offers, work)))
                .collect(),
            options,
            not_priced: self.not_priced(&bills),

            what_ifs: search::what_ifs(market, work),
            curves: Curves {
                output_per_month: scan.points.iter().map(|(output, _)| *output).collect(),
                monthly: bills.iter().enumerate().map(|(at, bill)| (market.key(bill.choice), curve(at))).collect(),
            },
            map: search::map(market, work, &crossovers),
            crossovers,
            inputs: self.inputs.clone(),
            scenario: serde_json::json!(self.file),
            warnings: Vec::new(),
        };
        verdict.warnings = warnings::of(self, &verdict);
        verdict
    }

    fn quote(&self, bill: &OptionBill, scan: &VolumeScan<'_>) -> Quote {
        let (kind, name) = match bill.choice {
            Choice::Api(api) => (Kind::Api, format!("API {}", self.market.apis[api].name)),
            Choice::Servers(kind) => (kind, kind.name().to_owned()),
        };
        Quote {
            name,
            kind,
            method: kind.method().to_owned(),
            monthly: bill.monthly(),
            per_request: bill.monthly() / self.volume.requests(),
            per_million_output: bill.monthly() / self.volume.output * 1e6,
            parts: bill.parts.clone(),
            ruled_out: bill.ruled_out.iter().map(|&reason| reason.to_owned()).collect(),
            servers: bill.held.map(|held| held.most),
            utilization: bill.held.map(|held| bill.busy_h / (held.ready_h + held.starting_h + held.interrupted_h)),
            delayed_share: bill.held.map_or(0.0, |held| held.delayed_share),
            rest_to: bill.rest.map(|(choice, _)| self.market.key(choice)),
            rest_share: bill.rest.map_or(0.0, |(_, share)| share),
            beats_apis_from: bill.held.and_then(|_| scan.beats_apis_from(bill.choice)),
        }
    }

    fn capacity(&self, offers: &ServerOffers, work: Workload<'_>) -> Capacity {
        let server = &offers.server;
        let mean_load = work.output / offers.server.useful_per_month();
        Capacity {
            model: self.file.server.model.clone(),
            card: self.hardware.as_ref().map(|hardware| hardware.card.clone()).or(self.file.server.card.clone()),
            cards: server.cards,
            output_tokens_per_s: server.output_per_s,
            basis: server.basis,
            capacity_per_month: server.output_per_s * MONTH_S,
            cost_per_million_output: offers
                .hires
                .get(&Kind::OnDemand)
                .map(|hire| hire.rent / server.useful_per_month() * 1e6),
            mean_load,
            peak_load: mean_load * work.levelled.peak(),
        }
    }

    fn not_priced(&self, bills: &[OptionBill]) -> IndexMap<Kind, String> {
        let lacks = |kind: Kind| match &self.market.servers {
            None => "server.model",
            Some(offers) if offers.hires.contains_key(&kind) => Kind::Api.price_key(),
            Some(_) => kind.price_key(),
        };
        let unbilled =
            Kind::OF_SERVERS.into_iter().filter(|&kind| bills.iter().all(|bill| bill.choice != Choice::Servers(kind)));
        let apis = self.market.apis.is_empty().then_some((Kind::Api, Kind::Api.price_key()));
        apis.into_iter()
            .chain(unbilled.map(|kind| (kind, lacks(kind))))
            .map(|(kind, key)| (kind, key.to_owned()))
            .collect()
    }
}

fn always_on(offers: &ServerOffers, work: Workload<'_>) -> AlwaysOn {
    let load = work.output / offers.server.useful_per_month();
    let servers = whole(load);
    let [monthly, reserved_monthly, owned_monthly] =
        Kind::ALWAYS_ON.map(|kind| offers.hires.get(&kind).map(|hire| servers * hire.idle() + load * hire.load_energy));
    let unserved_share = work.levelled.share_above(servers / load);
    AlwaysOn { servers, monthly, reserved_monthly, owned_monthly, utilization: load / servers, unserved_share }
}

fn api_cost(bill: &OptionBill, offers: Option<&ServerOffers>, work: Workload<'_>) -> ApiCost {
    let break_even = |hire: &Hire, capacity: f64| {
        let saving_if_full = bill.monthly() / work.output * capacity - hire.load_energy;
        let utilization = if hire.idle() == 0.0 { 0.0 } else { hire.idle() / saving_if_full };
        let pays = hire.idle() <= saving_if_full * (1.0 + 1e-12);
        pays.then_some(BreakEven { output_per_month: utilization * capacity, utilization })
    };
    let of_kind = |kind: Kind| {
        offers.and_then(|offers| Some((kind, break_even(offers.hires.get(&kind)?, offers.server.useful_per_month()))))
    };
    let break_even: IndexMap<_, _> = Kind::ALWAYS_ON.into_iter().filter_map(of_kind).collect();
    let on_demand = break_even.get(&Kind::OnDemand).copied().flatten();
    ApiCost {
        monthly: bill.monthly(),
        break_even_output_per_month: on_demand.map(|break_even| break_even.output_per_month),
        break_even_utilization: on_demand.map(|break_even| break_even.utilization),
        break_even,
    }
}
