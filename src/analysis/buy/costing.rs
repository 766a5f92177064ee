//! What each option costs, for any volume and spread of the buyer's requests.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::file::Needs;
use super::kinds::{Kind, Part};
use super::offers::{ApiOffer, Hire, ServerOffers};
use super::profile::{HOUR_S, MONTH_H, MONTH_S, Profile};
use super::scaling::{Demand, Held, Scaler, daily_batch, whole};
use crate::analysis::runner::parallel;
use crate::scenario::serving::Prompt;

/// Under a latency contract, no more than this share of requests may wait for a server to start.
const MAX_DELAYED: f64 = 0.01;

/// Everything on offer, and what the buyer needs of it.
#[derive(Clone, Debug)]
pub(super) struct Offers {
    pub(super) prompt: Prompt,
    pub(super) needs: Needs,
    pub(super) apis: Vec<ApiOffer>,
    /// Every server that could do the work.
    pub(super) servers: Vec<ServerOffers>,
    /// By option, the places in `servers` of those that are worth costing.
    pub(super) shortlists: IndexMap<Kind, Vec<usize>>,
    /// The hosted options that keep prompts in the buyer's region.
    pub(super) resident: Vec<Kind>,
}

/// A month's work.
#[derive(Clone, Copy)]
pub(super) struct Workload<'a> {
    pub(super) output: f64,
    pub(super) batch_share: f64,
    pub(super) arrivals: &'a Profile,
    /// With the work that can wait moved into the quiet hours.
    pub(super) levelled: &'a Profile,
}

impl Workload<'_> {
    /// The ways to have servers, but for a batch on spot where nothing can wait.
    fn possible_kinds(self) -> impl Iterator<Item = Kind> {
        Kind::OF_SERVERS.into_iter().filter(move |kind| *kind != Kind::SpotBatch || self.batch_share > 0.0)
    }
}

/// An API by its place in the market, or a way to have servers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Choice {
    Api(usize),
    Servers(Kind),
}

#[derive(Clone, Debug)]
pub(super) struct OptionBill {
    pub(super) choice: Choice,
    /// A place in the market's `servers`.
    pub(super) server: Option<usize>,
    /// How busy a server is in the busiest step, spares aside.
    pub(super) peak_utilization: f64,
    pub(super) parts: BTreeMap<Part, f64>,
    /// Spares included.
    pub(super) held: Option<Held>,
    /// Server-hours at full load.
    pub(super) busy_h: f64,
    /// Where some of the work goes instead, and its share.
    pub(super) rest: Option<(Choice, f64)>,
    pub(super) ruled_out: Vec<&'static str>,
}

/// The first of the cheapest that are not ruled out.
pub(super) fn cheapest(bills: &[OptionBill]) -> Option<&OptionBill> {
    bills.iter().filter(|bill| bill.ruled_out.is_empty()).min_by(|a, b| a.monthly().total_cmp(&b.monthly()))
}

/// As [`cheapest`], but one that is ruled out where all are.
pub(super) fn least_bad(bills: &[OptionBill]) -> Option<&OptionBill> {
    cheapest(bills).or_else(|| bills.iter().min_by(|a, b| a.monthly().total_cmp(&b.monthly())))
}

impl OptionBill {
    fn new(choice: Choice) -> Self {
        Self {
            choice,
            server: None,
            peak_utilization: 0.0,
            parts: BTreeMap::new(),
            held: None,
            busy_h: 0.0,
            rest: None,
            ruled_out: Vec::new(),
        }
    }

    pub(super) fn monthly(&self) -> f64 {
        self.parts.values().sum::<f64>() + 0.0
    }

    fn add(&mut self, part: Part, cost: f64) {
        if cost > 0.0 {
            *self.parts.entry(part).or_default() += cost;
        }
    }

    /// Adds the bill for the rest of the work. One copy of the weights serves both.
    fn join(&mut self, other: &Self, share: f64) {
        for (&part, &cost) in &other.parts {
            let is_shared = part == Part::Storage;
            self.add(part, cost - self.parts.get(&part).filter(|_| is_shared).unwrap_or(&0.0));
        }
        self.rest = Some((other.choice, share));
        self.rule_out(other.ruled_out.iter().map(|&reason| (true, reason)));
    }

    fn rule_out(&mut self, reasons: impl IntoIterator<Item = (bool, &'static str)>) {
        for (applies, reason) in reasons {
            if applies && !self.ruled_out.contains(&reason) {
                self.ruled_out.push(reason);
            }
        }
    }
}

impl Offers {
    /// Of every option that has a price: the APIs first, in their order.
    pub(super) fn bills(&self, work: Workload<'_>) -> Vec<OptionBill> {
        let mut bills: Vec<OptionBill> =
            (0..self.apis.len()).map(|api| self.api(api, work.output, work.batch_share)).collect();
        bills.extend(Kind::OF_SERVERS.into_iter().filter_map(|kind| self.on_best_server(kind, work)));
        bills
    }

    /// The cheapest that is not ruled out. It follows a long trace only for options that might yet be that.
    pub(super) fn winner(&self, work: Workload<'_>) -> Option<Choice> {
        let mut bills: Vec<OptionBill> =
            (0..self.apis.len()).map(|api| self.api(api, work.output, work.batch_share)).collect();
        let (scaled, others): (Vec<Kind>, Vec<Kind>) = work.possible_kinds().partition(|kind| kind.is_scaled());
        bills.extend(others.into_iter().filter_map(|kind| self.on_best_server(kind, work)));
        for kind in scaled {
            let to_beat = cheapest(&bills).map_or(f64::INFINITY, OptionBill::monthly);
            bills.extend(self.best_below(to_beat, kind, work));
        }
        cheapest(&bills).map(|bill| bill.choice)
    }

    pub(super) fn bill(&self, choice: Choice, work: Workload<'_>) -> Option<OptionBill> {
        match choice {
            Choice::Api(api) => Some(self.api(api, work.output, work.batch_share)),
            Choice::Servers(kind) => self.on_best_server(kind, work),
        }
    }

    fn api(&self, index: usize, output: f64, batch_share: f64) -> OptionBill {
        let api = &self.apis[index];
        let needs = self.needs;
        let mut bill = OptionBill::new(Choice::Api(index));
        let billed = output * (1.0 - batch_share * (1.0 - api.batch_factor));
        for (part, price) in [Part::Input, Part::Cached, Part::Output].into_iter().zip(api.per_output) {
            bill.add(part, billed * price);
        }
        bill.add(Part::Failures, bill.monthly() * api.failure_share / (1.0 - api.failure_share));
        let lacks = |offered: Option<bool>| offered != Some(true);
        bill.rule_out([
            (needs.private_model && lacks(api.file.private_model), "the API does not serve a private fine-tune"),
            (needs.data_residency && lacks(api.file.data_residency), NOT_RESIDENT),
            (needs.latency_contract && lacks(api.file.latency_contract), "the API promises no latency"),
        ]);
        bill
    }

    /// An option on the server that suits it best.
    fn on_best_server(&self, kind: Kind, work: Workload<'_>) -> Option<OptionBill> {
        self.best_below(f64::INFINITY, kind, work)
    }

    /// As `on_best_server`, but it passes over servers that are sure to cost more than `to_beat`.
    fn best_below(&self, mut to_beat: f64, kind: Kind, work: Workload<'_>) -> Option<OptionBill> {
        let at_least = |index: usize| {
            let offers = &self.servers[index];
            let fewest = |scaler: &Scaler| scaler.fewest(work.output / offers.server.useful_per_month());
            offers.scalers.get(&kind).map_or(0.0, fewest) * offers.hires[&kind].rent + offers.engineers_for(kind)
        };
        let mut hopefuls: Vec<(f64, usize)> =
            self.shortlists[&kind].iter().map(|&index| (at_least(index), index)).collect();
        hopefuls.sort_by(|a, b| a.0.total_cmp(&b.0));
        let live = if kind == Kind::SpotBatch { self.beside_batch(work) } else { None };
        let mut bills = Vec::new();
        for (least, index) in hopefuls {
            if least < to_beat {
                bills.extend(self.on_given_server(index, kind, work, live.as_ref()));
                to_beat = cheapest(&bills).map_or(to_beat, |best| best.monthly().min(to_beat));
            }
        }
        least_bad(&bills).cloned()
    }

    /// For each server, its cheapest option that is open to the buyer, or else its cheapest of all.
    pub(super) fn by_server(&self, work: Workload<'_>) -> Vec<OptionBill> {
        let live = self.beside_batch(work);
        let best = |index: usize| {
            let bills: Vec<OptionBill> = work
                .possible_kinds()
                .filter_map(|kind| self.on_given_server(index, kind, work, live.as_ref()))
                .collect();
            least_bad(&bills).cloned()
        };
        parallel::map_indices(self.servers.len(), best).into_iter().flatten().collect()
    }

    /// `live` is the bill for the work that a batch on spot would leave.
    fn on_given_server(
        &self,
        index: usize,
        kind: Kind,
        work: Workload<'_>,
        live: Option<&OptionBill>,
    ) -> Option<OptionBill> {
        let offers = &self.servers[index];
        let hire = offers.hires.get(&kind)?;
        let needs = self.needs;
        let mut bill = OptionBill::new(Choice::Servers(kind));
        let load = work.output / offers.server.useful_per_month();
        let always = |most: f64| Held { ready_h: most * MONTH_H, most, ..Held::default() };
        let (held, spares, rest) = match kind {
            Kind::Autoscaled | Kind::Serverless | Kind::Managed => {
                (self.scaled(offers, kind, work), offers.scalers[&kind].spares, None)
            }
            Kind::SpotBatch => {
                // Where nothing can wait it is ruled out, and shows what it would cost if everything could.
                let share = if work.batch_share > 0.0 { work.batch_share } else { 1.0 };
                let rest = if share < 1.0 { Some((live?.clone(), 1.0 - share)) } else { None };
                (daily_batch(load * share, offers.cold_start_s, offers.lost_share), 0.0, rest)
            }
            Kind::Overflow => {
                let (base, rest, share) = self.best_base(offers, hire, work)?;
                (always(base), 0.0, Some((rest, share)))
            }
            _ => (always(whole(load * work.levelled.peak() / offers.target_utilization)), offers.spares, None),
        };
        let own_share = 1.0 - rest.as_ref().map_or(0.0, |(_, share)| *share);
        let servers = held.ready_h / MONTH_H;
        let is_hosted = kind.is_hosted();
        let tokens = work.output * own_share * (1.0 + self.prompt.input / self.prompt.output);
        for (part, cost) in [
            (Part::Rent, servers * hire.rent),
            (Part::Capital, servers * hire.capital),
            (Part::Hosting, servers * hire.hosting),
            (Part::Energy, servers * hire.idle_energy + load * hire.load_energy),
            (Part::Spares, spares * hire.idle()),
            (Part::ColdStarts, held.starting_h / MONTH_H * hire.rent),
            (Part::Interruptions, held.interrupted_h / MONTH_H * hire.rent),
            (Part::Storage, offers.storage),
            (Part::Transfer, tokens / (1.0 - offers.server.failure_share) * offers.transfer_per_token),
            (Part::Engineers, offers.engineers_for(kind)),
        ] {
            bill.add(part, cost);
        }
        bill.server = Some(index);
        bill.peak_utilization = match kind {
            Kind::SpotBatch => 1.0,
            Kind::Overflow => (load * work.levelled.peak() / held.most).min(offers.target_utilization),
            _ => (load * work.levelled.peak() / held.most).min(1.0),
        };
        bill.busy_h = held.ready_h.min(load * own_share * MONTH_H);
        bill.held = Some(Held { ready_h: held.ready_h + spares * MONTH_H, most: held.most + spares, ..held });
        let is_batch = kind == Kind::SpotBatch;
        bill.rule_out([
            (
                is_batch && work.batch_share == 0.0,
                "no requests can wait a day (see --batch). The cost shown is for the case where all can",
            ),
            (needs.nobody_on_call && !is_hosted && !is_batch, "nobody is on call for servers that you run"),
            (needs.data_residency && is_hosted && !self.resident.contains(&kind), NOT_RESIDENT),
            (
                needs.latency_contract && (kind == Kind::Serverless || held.delayed_share > MAX_DELAYED),
                "cold starts would break the latency contract",
            ),
        ]);
        if let Some((rest, share)) = rest {
            bill.join(&rest, share);
        }
        Some(bill)
    }

    fn scaled(&self, offers: &ServerOffers, kind: Kind, work: Workload<'_>) -> Held {
        let scaler = offers.scalers[&kind];
        let server = &offers.server;
        let demand = |share: f64| Demand {
            load: share * work.output / server.useful_per_month(),
            requests_per_s: share * work.output / self.prompt.output / (1.0 - server.failure_share) / MONTH_S,
            request_s: server.request_s,
        };
        let spread = scaler.follow(work.levelled, demand(1.0));
        if !scaler.reaches_zero || work.batch_share == 0.0 {
            return spread;
        }
        // Work that is spread out keeps a server awake, so a run a day may cost less.
        let batch = daily_batch(demand(work.batch_share).load, scaler.cold_start_s, 0.0);
        let live_share = 1.0 - work.batch_share;
        let live = if live_share > 0.0 { scaler.follow(work.arrivals, demand(live_share)) } else { Held::default() };
        let apart = Held {
            // The provider keeps the batch's servers for a while after each run, as after any request.
            ready_h: live.ready_h + batch.ready_h + batch.starts * scaler.scale_down_after_s / HOUR_S,
            starting_h: live.starting_h + batch.starting_h,
            starts: live.starts + batch.starts,
            most: live.most + batch.most,
            delayed_share: live.delayed_share * live_share,
            ..live
        };
        if apart.ready_h + apart.starting_h < spread.ready_h + spread.starting_h { apart } else { spread }
    }

    /// For the work that cannot wait: the option that adds least to a batch, whose storage it can share.
    fn beside_batch(&self, work: Workload<'_>) -> Option<OptionBill> {
        if work.batch_share == 0.0 || work.batch_share == 1.0 {
            return None;
        }
        let live = Workload {
            output: work.output * (1.0 - work.batch_share),
            batch_share: 0.0,
            levelled: work.arrivals,
            ..work
        };
        let others = Kind::OF_SERVERS.into_iter().filter(|kind| *kind != Kind::SpotBatch).map(Choice::Servers);
        let choices = (0..self.apis.len()).map(Choice::Api).chain(others);
        let mut bills: Vec<OptionBill> = choices.filter_map(|choice| self.bill(choice, live)).collect();
        for bill in &mut bills {
            bill.parts.remove(&Part::Storage);
        }
        least_bad(&bills).cloned()
    }

    /// The cheapest number of servers, one at least, with the API's bill and share for the load above them.
    fn best_base(&self, offers: &ServerOffers, hire: &Hire, work: Workload<'_>) -> Option<(f64, OptionBill, f64)> {
        // In servers that are as full as they may run.
        let load = work.output / offers.server.useful_per_month() / offers.target_utilization;
        let live_share = 1.0 - work.batch_share;
        let overflow = |base: f64| {
            let all = work.levelled.share_above(base / load);
            let live = live_share * work.arrivals.share_above(base / (load * live_share));
            let batch_share = if all > live { 1.0 - live / all } else { 0.0 };
            let bills: Vec<OptionBill> =
                (0..self.apis.len()).map(|api| self.api(api, work.output * all, batch_share)).collect();
            Some((least_bad(&bills)?.clone(), all))
        };
        let cost = |base: f64| overflow(base).map(|(bill, _)| bill.monthly() + base * hire.rent);
        // Each further server saves less than the last. Past 2^53 a server more makes no difference to a float.
        let mut low = 1.0;
        let mut high = whole(load * work.levelled.peak()).min(1e15);
        while low < high {
            let middle = ((low + high) / 2.0).floor();
            if cost(middle + 1.0)? < cost(middle)? { low = middle + 1.0 } else { high = middle }
        }
        overflow(low).map(|(bill, share)| (low, bill, share))
    }

    /// The option's key in a result.
    pub(super) fn key(&self, choice: Choice) -> String {
        match choice {
            Choice::Api(api) => format!("apis.{}", self.apis[api].name),
            Choice::Servers(kind) => kind.key().to_owned(),
        }
    }
}

const NOT_RESIDENT: &str = "the provider does not promise data residency";
