"""The typed attributes of results. They have the names and the nesting of the keys in `to_dict()`.

A name that Python or `Result` has a use for gains an underscore, as in `from_`.
"""

# Written by python/generate_records.py, from the Rust source. Do not edit it.

from __future__ import annotations

from typing import Any, Literal

from ._record import Caution, Difference, Estimate, Record


class Score(Record):
    """One figure's forecasts together."""

    forecasts: int
    inside: int
    naive_inside: int
    width: float
    """The geometric mean of `p95` over `p05`."""
    score_over_naive: float | None
    """The mean interval score on logarithms, over that of the naive forecast. Lower is better."""


class Spread(Record):
    """The 5th, 50th and 95th percentiles of a forecast."""

    p05: float
    median: float
    p95: float


class BacktestTrial(Record):
    """One figure's forecast, beside what happened."""

    forecast: Spread
    naive: Spread
    """That of a random walk from the last week."""
    outcome: float
    is_inside: bool


class Cut(Record):
    """One forecast, made from the days before a date."""

    date: str
    days_seen: int
    card_hours: BacktestTrial
    """A figure that was undefined, such as the break-even of a window with no work, is left out."""
    peak_cards: BacktestTrial
    """A figure that was undefined, such as the break-even of a window with no work, is left out."""
    break_even: BacktestTrial
    """A figure that was undefined, such as the break-even of a window with no work, is left out."""


class BacktestResult(Record):
    """It serializes as `cardhour backtest --json` prints it."""

    format: int
    version: str
    way: Literal["resample", "fit"]
    record_days: int
    """The whole days that all the records cover."""
    ahead_days: int
    """The length of each forecast."""
    separate_tests: int
    """How many of the forecasts could be laid end to end. Those that overlap are not separate tests."""
    holds: bool | None
    """Whether the ranges of every figure hold nine outcomes in ten. Nothing, if the record is too short to tell."""
    scores: dict[str, Score]
    cuts: list[Cut]
    is_fleet_assumed: bool
    """Whether the user gave only a record, so that the fleet and its cost are assumptions."""
    warnings: list[Caution]
    scenario: dict[str, Any]


class MigProfile(Record):
    """One size of MIG slice."""

    compute_slices: int
    slots: int
    starts: list[int]
    """The slots at which it may begin, counted from 0."""


class Mig(Record):
    """How a card is cut by MIG."""

    source: str | None
    compute_slices: int
    """The parts of the card's compute: 7 on an H100."""
    slots: int
    """The parts of its memory, at most 16: 8 on an H100."""
    profiles: dict[str, MigProfile]


class Vgpu(Record):
    """How a card is shared by vGPU."""

    source: str | None
    instances: dict[str, int]
    """How many of each profile fit on a card."""


class Card(Record):
    """A model of card."""

    maker: str | None
    """Default: NVIDIA, on whose cards the estimates of a model's speed were calibrated."""
    memory_gb: float
    bandwidth_gb_per_s: float | None
    power_w: float | None
    fp16_tflops: float | None
    narrowest_arithmetic: Literal["fp16", "fp8", "fp4"] | None
    """The narrowest precision in which it can multiply. Each halving doubles its TFLOPS. Default: 'fp16'."""
    link_gb_per_s: float | None
    """What it can send to the other cards of its node. Default: 32, as over PCIe 4."""
    source: str | None
    """Where these figures come from."""
    mig: Mig | None
    vgpu: Vgpu | None


class CardListing(Record):
    """Cards by name. One card alone is shown in full."""

    cards: dict[str, Card]


class Parts(Record):
    """The break-even, split by what its cost paid for. The parts allocate cost; they are not savings."""

    base: Estimate
    """Cost over owned card-hours."""
    spare: Estimate
    """For spare nodes."""
    down: Estimate
    """For failed nodes."""
    stranded: Estimate
    """For capacity that was free in the wrong shape."""
    idle: Estimate
    """For the rest of what was free."""


class FiguresBreakEven(Record):
    """Prices at which revenue would meet cost. Demand stays as it is, unless a figure says otherwise."""

    per_card_hour: Estimate
    """Cost over allocated card-hours."""
    per_useful_card_hour: Estimate
    """Cost over useful card-hours."""
    per_billed_card_hour: Estimate
    """Cost over the card-hours of paying tenants, with each slice counted at the larger of its compute and memory."""
    after_subsidy_per_card_hour: Estimate
    """`per_card_hour`, with the subsidy taken off the cost."""
    asking_per_card_hour: Estimate
    """`after_subsidy_per_card_hour`, raised to earn the target margin."""
    list_scale: Estimate
    """The factor on every list price at which revenue meets cost."""
    list_per_card_hour: Estimate
    """The list price of a whole card, as the window opens, at which revenue after discounts meets cost. Its `p95`
    covers cost in 95% of runs. For several pools it is a mean, by what each sells.
    """
    equilibrium_scale: Estimate | None
    """The lowest factor on list prices, from 0.1 to 20, that covers cost after demand has answered it. It is there
    only for the fleet, and only where `PriceResponse` is.
    """
    sustainable_scale: Estimate | None
    """The lowest factor on list prices at which the business earns its cost of capital, after discounts and
    customers' answers, with every target met at that price. It is there only for the fleet, where the price to
    publish is.
    """
    parts: Parts
    """The parts that add up to `per_card_hour`."""


class FiguresCapacity(Record):
    """Card-hours. `allocated`, `stranded`, `idle`, `spare` and `down` add up to `owned`."""

    owned: Estimate
    """Every card-hour of the fleet, spares included."""
    allocated: Estimate
    """Held by a tenant."""
    useful: Estimate
    """The part of that not spent on start-up, checkpoints or lost work."""
    stranded: Estimate
    """Free, but unusable by the demand that the pool meets."""
    idle: Estimate
    """The rest of what is free."""
    spare: Estimate
    """Healthy, held back and empty."""
    down: Estimate
    """Failed, or in maintenance."""
    reserved_unused: Estimate
    """Reserved, and not used by their holder. They are free, or lent to preemptible work."""


class Memory(Record):
    """Card-hours of memory. With spare and down cards they add up to those owned."""

    allocated: Estimate
    """Held by a tenant."""
    stranded: Estimate
    """Free, but unusable by the demand that the pool meets."""
    idle: Estimate
    """The rest of what is free."""


class FiguresCost(Record):
    """Money in the window."""

    total: Estimate
    """The sum of the lines below."""
    capital: Estimate
    """The annuity on capex."""
    energy: Estimate
    """Power, with the building's share."""
    space: Estimate
    """Room for the nodes."""
    support: Estimate
    """The nodes' upkeep, and all of `[support]`."""
    rent: Estimate
    """For rented cards."""
    overhead: Estimate
    """What belongs to no one pool."""


class OutageFigures(Record):
    """What failures and maintenance did in the window."""

    incidents: Estimate
    """Failures of a card, a node or a rack."""
    customers_per_incident: Estimate
    """The customers whose work an incident interrupts, on average. Zero if there was no incident."""
    work_per_incident: Estimate
    """The jobs and replicas that an incident interrupts, on average."""
    most_customers_hit: Estimate
    """The customers hit by a replication's worst incident."""
    interruptions: Estimate
    """Jobs and replicas that failures or maintenance interrupted."""
    migrations: Estimate
    """Jobs and replicas that live migration moved."""


class SupportCost(Record):
    """Money in the window."""

    upkeep: Estimate
    """From `support_per_node_month`."""
    on_call: Estimate
    """For staff who stand by."""
    monitoring: Estimate
    """For watching the nodes."""
    incidents: Estimate
    """For dealing with failures."""
    tickets: Estimate
    """For answering customers."""
    catalog: Estimate
    """For keeping each profile on sale."""


class Totals(Record):
    """The capacity and money of a pool or of the fleet, in the window."""

    break_even: FiguresBreakEven
    """What a card-hour must cost."""
    capacity: FiguresCapacity
    """Where the card-hours went, counted by compute."""
    memory: Memory
    """Where the card-hours in service went, counted by memory."""
    utilization: Estimate
    """Allocated over owned."""
    memory_utilization: Estimate
    """Allocated over owned, counted by memory."""
    fragmentation: Estimate
    """Stranded over stranded and idle."""
    cost: FiguresCost
    """What it all cost."""
    revenue: Estimate
    """Net of discounts."""
    discounts: Estimate
    """What the same use would have paid on demand at list, less the revenue."""
    pays_if_retains_share: Estimate
    """The share of that use which the discounts must have won or kept, if they are to pay."""
    profit: Estimate
    """Revenue less cost, before any subsidy."""
    loss_probability: Estimate
    """The share of replications with a loss."""
    subsidy: Estimate
    """Money from outside, which lowers the price asked and is not revenue."""
    other_funds: Estimate
    """What free use comes to at the list price, where other funds pay for it. It is not revenue."""
    nodes: Estimate
    """The most nodes owned at once, spares included."""
    node_failures: Estimate
    """How many times a node failed."""
    outages: OutageFigures
    """What failures and maintenance did."""
    support: SupportCost
    """What `cost.support` is made of."""
    tickets: Estimate
    """The tickets that customers opened."""
    credits: Estimate
    """What SLAs gave back. The revenue is net of it."""


class Price(Record):
    """One slice of a profile, for an hour."""

    compute_share: float
    """The slice's share of a card's compute."""
    memory_share: float
    """The slice's share of a card's memory."""
    list_price_per_hour: float | None
    """As the scenario sets it."""
    break_even_per_hour: Estimate
    """The slice's price on the list that covers cost."""
    asking_per_hour: Estimate
    """`break_even_per_hour`, after the subsidy and with the target margin."""
    slice_hours: Estimate
    """How much of it was sold."""


class PoolFigures(Totals):
    """One pool."""

    price_list: dict[str, Price]
    """By profile: the prices that together cover the pool's cost."""
    p99_down_share: Estimate | None
    """The share of its owned nodes that are down at once, at the 99th percentile of all the replications' time. It
    is there only for a pool with failures or maintenance.
    """


class Target(Record):
    """One limit on one figure."""

    limit: float
    """In the figure's unit."""
    met: bool
    """Whether it holds in the mean. No limit on waits or refusals holds while the tenant's queue keeps growing."""
    is_clear: bool
    """Whether the mean's whole interval lies on one side of the limit."""


class Causes(Record):
    """A figure split by why work could not start: the first of these that applied."""

    quota: Estimate
    """The work would have taken its tenant over quota."""
    capacity: Estimate
    """Too little was free."""
    fragmentation: Estimate
    """Enough was free, in the wrong shape."""
    behind: Estimate
    """The work would have fitted, but was behind another job."""


class WaitPercentile(Record):
    """One percentile of a tenant's waits."""

    wait_s: Estimate
    """The wait at that percentile within a replication."""


class JobFigures(Record):
    """The jobs that arrived in the window. `completed`, `gave_up` and `unfinished` add up to `arrived`."""

    arrived: Estimate
    """Every job that arrived."""
    completed: Estimate
    """Jobs that ran to their end or their time limit."""
    gave_up: Estimate
    """Jobs whose last attempt ran out of patience, in the window or after it."""
    unfinished: Estimate
    """Jobs that had not ended when the window closed, and did not give up later."""
    timed_out: Estimate
    """Completed jobs that their time limit stopped."""
    attempts: Estimate
    """First attempts and retries."""
    refused_share: Estimate
    """Gave up over arrived."""
    refused_share_by_cause: Causes
    """`refused_share`, by what held up the last attempt."""
    mean_wait_s: Estimate
    """From arrival to the first start, over the jobs that did not give up."""
    p99_wait_s: Estimate
    """The 99th percentile of those waits within a replication."""
    wait_percentiles: dict[str, WaitPercentile]
    """Each of `run.wait_percentiles`, by a name such as `p50` or `p99.9`."""
    queue_growth: Estimate
    """Jobs in the queue when the window closed, less those when it opened."""
    deferred_share: Estimate
    """The share that were put off for a lower bill."""
    mean_delay_s: Estimate
    """The mean time by which jobs were put off, over all jobs. It is no part of their wait."""


class ServiceFigures(Record):
    """A service's requests in the window."""

    requests: Estimate
    """Every request that was offered."""
    served_share: Estimate
    """The share that it had ready capacity for."""
    availability: Estimate
    """What was served, over what a faultless operator would have served."""
    worst_month_availability: Estimate
    """The lowest availability that any of its customers had in any billing month."""
    breach_share: Estimate
    """The share of its customers' months that fell below a level of their SLA."""
    breach_probability: Estimate
    """The share of replications in which any customer's month fell below its SLA."""


class TokenPrices(Record):
    """A list of prices, in the proportions of the service's own."""

    scale: Estimate
    """The factor on its prices."""
    asking_scale: Estimate
    """`scale`, after the subsidy and with the target margin."""
    input_per_million: Estimate
    """For input that is not cached."""
    cached_per_million: Estimate
    """For cached input."""
    output_per_million: Estimate
    """For output."""


class TokenParts(Record):
    """The break-even, split by what its cost paid for. The parts allocate cost; they are not savings."""

    base: Estimate
    """What it would be if every card owned served at its largest batch."""
    spare: Estimate
    """For spare nodes."""
    down: Estimate
    """For failed nodes."""
    stranded: Estimate
    """For capacity that was free in the wrong shape."""
    idle: Estimate
    """For the rest of what was free."""
    starting: Estimate
    """For replicas that were starting up."""
    headroom: Estimate
    """For what ready replicas could have served and did not."""
    wasted: Estimate
    """For answers that came after their caller had given up."""


class TokenBreakEven(Record):
    """Prices at which a service would cover its share of the fleet's cost, if demand stayed as it is."""

    per_million_tokens: Estimate
    """Cost over input, cached and output tokens together."""
    per_million_output: Estimate
    """Cost over output tokens alone, as though input were free."""
    list: TokenPrices | None
    """Where it has a `price`: the list that covers cost after tiers, discounts and credits."""
    parts: TokenParts
    """The parts that add up to `per_million_tokens`."""


class CallerFigures(Record):
    """The requests that ended in the window."""

    requests: Estimate
    """Each counts once, however often it was tried."""
    served_share: Estimate
    """The share that were answered in time, at any attempt."""
    attempts_per_request: Estimate
    """1 where nobody retries."""
    mean_wait_s: Estimate
    """The mean time that an attempt spent in the queue."""
    time_per_token_s: Estimate | None
    """For a model: the mean time from one output token to the next."""
    input_tokens: Estimate
    """Input tokens served, cached ones included."""
    cached_tokens: Estimate
    """The cached part of `input_tokens`."""
    output_tokens: Estimate
    """Output tokens served."""
    cost: Estimate
    """The caller's part of the service's cost, by the work that it was served."""
    revenue: Estimate | None
    """Where tokens have a price."""
    conversations: Estimate | None
    """For agents: the conversations that began."""
    broken_share: Estimate | None
    """For agents: the share of those that a failed request ended."""


class ReplicaFit(Record):
    """What one replica delivers in a pool, at the callers' mean mix."""

    status: str
    """`measured`, or `estimated` where the model has no timing on this hardware at this precision."""
    quantization: str
    """The precision of the weights."""
    kv_cache: str
    """The precision of the KV cache."""
    weights_gb: float
    """The memory that the weights take."""
    kv_tokens: float
    """Room in its KV cache."""
    batch: float
    """The largest batch, for the caller that brings most work."""
    batch_limit: str
    """What sets it: `kv_cache`, `max_time_per_token` or `max_batch`."""
    time_per_token_s: float
    """The time from one output token to the next, at the largest batch."""
    requests_per_s: float
    """Requests served at full load."""
    output_tokens_per_s: float
    """Output tokens served at full load."""


class TokenFigures(CallerFigures):
    """What a service's tokens cost, and how its callers fared."""

    break_even: TokenBreakEven | None
    """What a million must cost, if its requests have any."""
    p50_time_to_first_token_s: Estimate | None
    """For a model: the median time from a served request's arrival to its first token. The batch tier counts only in
    a service that has no other.
    """
    p99_time_to_first_token_s: Estimate | None
    """For a model: the time within which 99% of served requests had their first token."""
    busy_share: Estimate
    """The work of served requests, over what its ready replicas could have done at their largest batch."""
    wasted_share: Estimate
    """As `busy_share`, for requests whose caller had given up."""
    callers: dict[str, CallerFigures]
    """By name. The service's own is `load`, or `trace`."""
    replicas: dict[str, ReplicaFit]
    """For a model: by the pools that can hold it."""


class TenantFinancials(Record):
    """What one tenant paid, and what it was worth. Its card-hours count a slice at the larger of compute and memory."""

    cost: Estimate
    """The tenant's share of each pool's cost, by what it held there or reserved and left unused."""
    margin: Estimate
    """The tenant's bill, less its `cost`."""
    paid_per_card_hour: Estimate
    """The tenant's bill, over the card-hours that it held."""
    discounts: Estimate
    """What its use would have paid on demand at list, less its bill."""
    credits: Estimate
    """What its SLA gave back."""
    reserved_cards: Estimate
    """What its customers signed for as the window opened."""
    coverage: Estimate
    """The share of its card-hours that reservations covered."""
    unused_commitment: Estimate
    """What it paid for reserved cards that it did not use."""
    spot_share: Estimate
    """The share of its card-hours that were spot."""
    volume_factor: Estimate
    """What its answer to prices multiplied its demand by."""
    customers: Estimate
    """The customers that it had when the window closed."""
    customers_lost: Estimate
    """The customers that left in the window."""


class FiguresDelivery(Record):
    """How well a tenant was served by its slices. Each is a share of its billed card-hours."""

    delivered_share: Estimate
    """The performance that it got, over what its profiles promised. Running faster makes up for nothing."""
    oversized_share: Estimate
    """What it paid for beyond its need."""
    undersized_share: Estimate
    """The time that it lost by buying less than its need."""


class TenantFigures(JobFigures, ServiceFigures, TenantFinancials, FiguresDelivery):
    """What one tenant got."""

    kind: str
    """The table that it is in: `training`, `agents` or `inference`."""
    targets_met: bool | None
    """Whether all its targets hold in the mean, if it has any."""
    targets: dict[str, Target]
    """By the name of the figure that each limits."""
    tokens: TokenFigures | None
    """For a service that counts tokens."""
    allocated: Estimate
    """The card-hours that it held."""
    useful: Estimate
    """The part of those not spent on start-up, checkpoints or lost work."""
    goodput: Estimate
    """Useful over allocated."""
    revenue: Estimate
    """The tenant's bill."""
    interruptions: Estimate
    """How often a failure or an eviction stopped one of its jobs or replicas."""
    waiting_hours: Causes
    """The hours that its jobs or replicas spent in the queue, added up."""


class TariffFigures(Record):
    """What was sold on one tariff."""

    card_hours: Estimate
    """Card-hours held by paying tenants, with each slice at the larger of its compute and memory."""
    revenue: Estimate
    """With what was paid for unused reservations."""
    discounts: Estimate
    """What that use would have paid on demand at list, less the revenue and any credits."""


class Lifetime(Record):
    """Cash over the planning period, before tax and any subsidy. Demand, prices and the fleet go on changing after
    the window.
    """

    period_months: float
    """The length of the planning period."""
    npv: Estimate
    """Net present value, at the cost of capital. The price of hardware with an age is no part of it."""
    irr: Estimate
    """The cost of capital at which that would be zero: a nominal yearly rate, twelve times the monthly one, which
    can be below -100%. It is undefined if any replication has no such rate.
    """
    payback_months: Estimate
    """Until the undiscounted cash, before loans, stays above zero, over the replications in which it does."""
    payback_probability: Estimate
    """The share of replications in which the hardware pays back."""
    peak_funding: Estimate
    """The most that the owners must have put in at any time, after loans."""
    covenant_breach_probability: Estimate | None
    """With `financing`: the share of replications in which the debt cover of any year is below the covenant's."""
    zero_npv_scale: Estimate
    """The factor on list prices that makes the net present value zero, demand unchanged."""
    break_even_scale: Estimate
    """The same, where hardware with an age must also earn the annuity that it has left."""
    opening_price_per_card_hour: Estimate
    """The list price of a whole card as the window opens, at that factor."""
    first_year_price_per_card_hour: Estimate
    """The mean list price of a whole card over the first year, at that factor."""


class Figures(Totals):
    """All that a run measured."""

    pools: dict[str, PoolFigures]
    """By name."""
    tenants: dict[str, TenantFigures]
    """By name."""
    tariffs: dict[str, TariffFigures]
    """By name. Work that has no tariff is under `list`."""
    worst_month_profit: Estimate
    """The profit in a replication's worst billing month. A partial one counts only if there is no other."""
    losing_month_share: Estimate
    """The share of those months with a loss."""
    lifetime: Lifetime | None
    """If there is a planning period, as there is wherever hardware has life left."""
    demand_factor: Estimate
    """What forecast error and drift multiplied all demand by, on average over the window."""
    futures_met: Estimate | None
    """The share of replications in which every target holds. It is there with `run.futures`, and for a sized fleet."""


class TokenListPrices(Record):
    """The list prices of a million tokens, for the standard tier."""

    input: float
    """Input that is not cached."""
    cached: float
    """Cached input."""
    output: float
    """Output."""


class OutcomeAtPrice(Record):
    """The scenario's own replications, run again at other prices."""

    targets_met: bool | None
    """Whether every tenant's target holds in the mean, if there is any."""
    utilization: Estimate
    """Allocated over owned."""
    profit: Estimate
    """In the window."""
    npv: Estimate
    """If any hardware is bought."""
    tenants: dict[str, TenantFigures]
    """By name."""


class PriceToPublish(Record):
    """The list prices at `break_even.sustainable_scale`, and what follows from them."""

    reason: str | None
    """Why there is none. Then all the rest is empty."""
    per_card_hour: dict[str, Estimate]
    """By pool: the list price of a whole card."""
    per_million_tokens: dict[str, TokenListPrices]
    """By service that is billed by the token."""
    is_set_by_service: bool
    """Whether a target sets the price, since a lower one would cover cost but draw too much work."""
    outcome: OutcomeAtPrice | None
    """The run at those prices, where demand answers them."""


class PricePoint(Record):
    """One point of a scan. It rests on a few replications, so it shows a shape and is no figure to quote."""

    scale: float
    """The factor on list prices."""
    revenue: float
    """In the window."""
    cost: float
    """The cost in the window."""
    utilization: float
    """Allocated over owned."""
    is_adequate: bool
    """Whether every target was met, with no growing queue."""


class PriceResponse(Record):
    """Profit against the level of list prices, once demand has answered it. Each scale is a factor on all of them."""

    covers_from_scale: float | None
    """The lowest factor that covers cost, if any from 0.1 to 20 does."""
    is_adequate_from: bool | None
    """Whether every target is met there, with no growing queue. A low price may cover cost by overfilling the fleet."""
    covers_to_scale: float | None
    """Where prices that rise from there stop covering it. 20 if they do not."""
    market_scale: float | None
    """The highest at which no demand goes to competitors, if anything has a market price."""
    best_scale: float
    """The most profitable, or the one with the smallest loss."""
    best_profit: Estimate
    """The profit there."""
    is_adequate_at_best: bool | None
    """Whether every target is met there, with no growing queue."""
    points: list[PricePoint]
    """The scan, by rising scale. Scales that are too low to cover cost even with a full fleet may be missing."""


class DiscountEffect(Record):
    """The scenario against the same runs with all sold on demand at list, but for existing contracts."""

    given_away: Estimate
    """What the demand that would have come anyway pays less."""
    won_or_kept: Estimate
    """The revenue from demand that the discounts won or kept. Less the above, it is the gain in revenue."""
    retained_share: Estimate
    """The share of use, valued at list, that would go without them."""
    profit_gain: Estimate
    """The profit with the discounts, less the profit without them."""
    profit_p05_gain: float | None
    """The gain in the 5th percentile of profit, which is the risk that the discounts buy off."""


class RangeSources(Record):
    """The shares of the variance of the logarithm of the break-even. They add up to 1."""

    forecast_share: float
    """From the level of demand, which forecast error and drift move."""
    chance_share: float
    """From all that varies at one level of demand, such as arrivals, busy spells and failures."""


class MonthFigures(Record):
    """One billing month of the whole fleet."""

    month: int
    """From 1."""
    hours: float
    """730, unless it is the last."""
    revenue: Estimate
    """Net of discounts. An upfront payment is spread over its term."""
    discounts: Estimate
    """What the same use would have paid on demand at list, less the revenue and any credits."""
    credits: Estimate
    """What SLAs gave back."""
    cost: FiguresCost
    """What it all cost."""
    profit: Estimate
    """Revenue less cost, before any subsidy."""
    loss_probability: Estimate
    """The share of replications in which it made a loss."""


class PeriodStatement(Record):
    """One year or one month of the planning period, before tax and any subsidy."""

    from_: str
    """Its first day. Months last 730 hours, so they wander from the calendar's."""
    months: float
    """Its length. Only the last may be short."""
    revenue: Estimate
    """Net of discounts and credits. An upfront payment is spread over its term."""
    running_cost: Estimate
    """Every cost but capital."""
    ebitda: Estimate
    """Revenue less the running cost."""
    depreciation: float
    """In a straight line, with what is written off as nodes are sold. Hardware with an age counts."""
    interest: float
    """On the loans."""
    capex: float
    """Paid on delivery."""
    resale: float
    """What nodes brought in as they left."""
    borrowed: float
    """The part of the capex that loans paid."""
    debt_service: float
    """The interest and the repayments."""
    debt_cover: Estimate
    """EBITDA over the debt service, where there is any."""
    cash_flow: Estimate
    """All the money that came in, less all that went out, loans included."""
    cash: Estimate
    """All the cash flow from the opening to its end."""
    nodes: int
    """Owned at its end, spares included."""
    cards: float
    """Owned, on average."""
    utilization: Estimate
    """Allocated over owned."""
    demand_cards: Estimate
    """What tenants ask for on average, in cards at speed 1."""
    capacity_cards: float
    """What the owned cards could do, likewise."""
    targets_met: bool | None
    """For a year: whether every tenant's target holds in the windows that stand for it, if there is any target."""


class CustomerFigures(Record):
    """One customer in the window, together with any that replaced it."""

    tenant: str
    """The name of the customer's tenant."""
    customer: int
    """From 1 for that tenant's largest."""
    name: str | None
    """As its tenant's trace names it."""
    demand_share: float
    """Of its tenant's demand."""
    reserved_cards: float
    """What it signed for."""
    card_hours: Estimate
    """With each slice at the larger of its compute and memory."""
    bill: Estimate
    """All customers' bills add up to the revenue."""
    discounts: Estimate
    """What its use would have paid on demand at list, less its bill."""
    coverage: Estimate
    """The share of its card-hours that its reservation covered."""
    unused_commitment: Estimate
    """What it paid for reserved cards that it did not use."""
    availability: Estimate
    """For a customer of a service, over the whole window."""
    breach_share: Estimate
    """The share of its months that fell below a level of its SLA."""
    credits: Estimate
    """What that SLA gave back."""


class SliceFit(Record):
    """One size of a tenant's work in one pool, if it states a need or writes checkpoints."""

    tenant: str
    """The tenant's name."""
    pool: str
    """The pool's name."""
    profile: str
    """The profile that it gets."""
    count: int
    """How many of that."""
    needed_share: float
    """The larger of the shares of a card's compute and memory that one slice needs."""
    billed_share: float
    """The share of a card that it is billed for."""
    speed: float
    """How fast it runs on that profile, where 1 is as fast as it can."""
    checkpoint_every_s: float | None
    """The work between its checkpoints, if it writes any."""


class DemandForecast(Record):
    """The demand that is expected to follow a record, and how far it may be wrong."""

    days: int
    """The whole days that it rests on."""
    level: float
    """The demand as the record ends, over the record's mean."""
    level_error: float
    """The standard deviation of `level`, as a share of it."""
    drift_per_week: float
    """The standard deviation of a week's change in the logarithm of demand."""
    drift_error: float
    """The standard deviation of `drift_per_week`, as a share of it."""
    trend_per_week: float
    """The expected change in the logarithm of demand in a week. It goes on for as long as the record was."""
    trend_error_per_week: float
    """The standard deviation of `trend_per_week`."""


class TraceUse(Record):
    """What became of a trace's rows. Each is used, or set aside under one reason."""

    path: str
    """As it was written."""
    rows_used: int
    """The rows that were played or billed, or that a resampling draws from."""
    rows_set_aside: dict[str, int]
    """The others, by a reason that completes '3 rows …'."""
    scale: float | None
    """How many times its demand was offered, if not once."""
    pace: float | None
    """How many times as fast it was played, if not as recorded."""
    resample: str | None
    """`days` or `weeks`, if those were drawn from it at random."""
    forecast: DemandForecast | None
    """What it says of the demand that follows it, if it was resampled with its own drift."""


class OriginsInput(Record):
    """One table of a scenario, and what its values rest on."""

    key: str
    """The input's dotted key, such as `pools.main.cost`."""
    origin: Literal["measured", "fitted", "assumed"]
    """What its `origin` says. Without one, a trace is measured and all else is assumed."""
    trace: TraceUse | None
    """The file that it reads, if any."""


class RunResult(Figures):
    """What a card-hour must cost in one scenario, and why. It serializes as `cardhour run --json` prints it."""

    format: int
    """The version of the result format."""
    version: str
    """The release of cardhour."""
    targets_met: bool | None
    """Whether every tenant's target holds in the mean, and in the share of `run.futures`, if there is any target."""
    price_to_publish: PriceToPublish | None
    """The list prices to publish. Where demand answers prices, it is there only beside `price_response`."""
    price_response: PriceResponse | None
    """Where demand answers the level of prices. `run` gives this and the fields down to `customers`. A study gives
    this one if it names `break_even.sustainable_scale` or `break_even.equilibrium_scale`.
    """
    discount_effect: DiscountEffect | None
    """Where any discount is on offer."""
    range_sources: RangeSources | None
    """Why the break-even differs from one replication to the next. It takes 20 replications."""
    months: list[MonthFigures]
    """The profit and loss."""
    years: list[PeriodStatement]
    """The statements of the planning period, if there is one."""
    customers: list[CustomerFigures]
    """Where there are tariffs, or a tenant has several."""
    fits: list[SliceFit]
    """Where any work states a need, or writes checkpoints."""
    assumed_behaviour: dict[str, Any]
    """The inputs on how customers and competitors behave, by dotted key. None of them is measured."""
    inputs: list[OriginsInput]
    """Which were measured, fitted or assumed, and what became of each trace's rows."""
    warnings: list[Caution]
    """The most serious first."""
    scenario: dict[str, Any]
    """With the warm-up and the number of replications as they were run."""


class Variant(Record):
    """One side of a comparison."""

    name: str
    """The name of the variant's scenario."""
    set: dict[str, Any]
    """At equal service, the fleet that it was given. In JSON, an object by dotted key."""
    differences: dict[str, Difference]
    """The variant less the base, for each figure that both define, by dotted path. Empty for the base."""
    result: RunResult | None
    """`None` if no fleet meets its targets."""


class Comparison(Record):
    """Variants set against the first. It serializes as `cardhour compare --json` prints it."""

    format: int
    """The version of the result format."""
    version: str
    """The release of cardhour."""
    equal_service: bool
    """Whether each variant was first sized for its targets."""
    show: list[str]
    """The figures that matter most here, by dotted path."""
    variants: list[Variant]
    """The first is the base."""
    warnings: list[Caution]
    """About the comparison. Each result has its own."""


class ColumnRead(Record):
    heading: str
    role: str
    unit: str | None
    """For times and rates."""


class ColumnsRead(Record):
    """How a table's columns were taken."""

    format: str
    """Completes 'the file was read as …'."""
    columns: list[ColumnRead]
    unused_columns: list[str]


class TableSummary(ColumnsRead):
    """A table's columns, the time that it covers, and what its rows add up to."""

    from_: str | None
    """Its first and its last moment, if it has dates."""
    to: str | None
    span_s: float
    totals: dict[str, float]
    """By what is counted, in the plural."""


class FitSource(Record):
    file: str
    sha256: str
    rows: int
    """The rows that were used."""
    set_aside: dict[str, int]
    """By a reason that completes '3 rows …'."""
    understood: TableSummary


class Check(Record):
    """One figure, in the data and in runs of the fit that are as long."""

    data: float
    fit: float
    p05: float
    """The 5th and 95th percentiles of the runs."""
    p95: float
    ratio: float | None
    """The fit over the data, unless the data are zero."""
    tolerance: dict[str, Any] | None
    holds: bool | None


class Fleet(Record):
    nodes: int
    cards_per_node: int
    given: bool
    """Whether the user gave the nodes. If not, they come from the file."""


class CardFit(Record):
    fitted: dict[str, Any]
    checks: dict[str, Check]
    fleet: Fleet | None


class FitResult(FitSource):
    """A fitted table with its checks. It serializes as `cardhour fit --json` prints it."""

    format: int
    version: str
    kind: Literal["jobs", "load", "outages"]
    span_s: float
    table_: str
    """The fitted table, with its comments."""
    fitted: dict[str, Any]
    """The keys of `table`, as values."""
    holds: bool | None
    """Whether every check with a tolerance is within it, if there is any."""
    checks: dict[str, Check]
    cards: dict[str, CardFit]
    """Where each card has its own pool and tenant, and so its own fit. `checks` then has only the totals."""
    replications: int
    """The runs of the fit that the checks rest on."""
    fleet: Fleet | None
    """The fleet on which waits, or nodes down, were compared."""
    warnings: list[Caution]
    scenario: dict[str, Any]
    """A whole scenario around the table, so that `cardhour run` takes a saved result."""


class FiguresCostAmounts(Record):
    """Money in the window."""

    total: float
    """The sum of the lines below."""
    capital: float
    """The annuity on capex."""
    energy: float
    """Power, with the building's share."""
    space: float
    """Room for the nodes."""
    support: float
    """The nodes' upkeep, and all of `[support]`."""
    rent: float
    """For rented cards."""
    overhead: float
    """What belongs to no one pool."""


class RecoveringRate(Record):
    """List prices of a whole card that would have recovered a sum, after discounts and minimums, had use stayed the
    same. For pools with different prices they are means, by what each sold. They are `None` if nothing was
    billed.
    """

    paying_card_hours: float
    """The card-hours at list price that would have earned the same as the use did."""
    free_card_hours: float
    """The card-hours of free use that other funds pay for. The rate is spread over these too."""
    break_even_per_card_hour: float | None
    """The cost, over the paying and the free card-hours."""
    to_recover: float
    """The cost, less the subsidy and the carried balance, raised to earn the target margin. It is never negative."""
    from_other_funds: float
    """The part of `to_recover` that falls on free use."""
    asking_per_card_hour: float | None
    """`to_recover`, over the paying and the free card-hours."""
    asking_scale: float | None
    """The factor on every list price that brings in the sum to recover."""


class AccountBill(Record):
    """What one account used and owes."""

    tenant: str
    """Whose trace it is in."""
    account: str
    """As the trace names it. Where the trace names none, the tenant."""
    jobs: int
    """The jobs that ran or were billed in the period."""
    card_hours: float
    """Card-hours held, with each slice counted at the larger of its compute and memory."""
    discounts: float | None
    """What the same use would have paid at list, less the bill."""
    bill: float | None
    """Not rounded to cents."""
    share: float | None
    """Of all the bills."""
    bill_at_asking_rate: float | None
    """The account's `share` of what the paying accounts must cover."""


class BilledPeriod(Record):
    """The books of a window or a month. Revenue, and what follows from it, is `None` where there is no list price."""

    from_: str
    """When it opens, as in `2027-01-04T00:00:00`."""
    hours: float
    """The length of the period."""
    jobs: int
    """The jobs that ran or were billed in the period. A job that spans two months counts in both."""
    card_hours: float
    """Card-hours held, with each slice counted at the larger of its compute and memory."""
    utilization: float
    """The compute that was held, over that which was owned."""
    revenue: float | None
    """The sum of the accounts' bills."""
    discounts: float | None
    """What the same use would have paid at list, less the revenue."""
    cost: FiguresCostAmounts
    """The whole fleet's, at the scenario's rates."""
    subsidy: float
    """Money from outside, which lowers the sum to recover and is not revenue."""
    other_funds: float
    """What free use comes to at the list price, where other funds pay for it."""
    carried_balance: float
    """The period's part of `business.carried_balance`. Negative for a deficit."""
    profit: float | None
    """Revenue less cost."""
    surplus: float | None
    """The profit, with the subsidy and the other funds."""
    rate: RecoveringRate
    """The price at which the bills would have met the cost."""
    accounts: list[AccountBill]
    """The largest bill first."""


class Invoice(BilledPeriod):
    """A scenario's traces, billed as they ran. It serializes as `cardhour bill --json` prints it."""

    format: int
    """The version of the result format."""
    version: str
    """The release of cardhour."""
    closing_balance: float | None
    """The carried balance with the window's `surplus`: what there is to carry on."""
    months: list[BilledPeriod]
    """The window's billing months of 730 h. The last may be partial. A window of up to 31 days is one month."""
    inputs: list[OriginsInput]
    """Which were measured, fitted or assumed, and what became of each trace's rows."""
    warnings: list[Caution]
    """What in the input bears on these figures."""
    scenario: dict[str, Any]


class Prompt(Record):
    """The tokens in a mean request."""

    input: float
    cached: float
    """The part of the input that needs no prefill. It still takes room, and is read at every step."""
    output: float


class Experts(Record):
    """The routed experts of one layer."""

    count: int
    per_token: int
    """How many of them one token uses."""


class SlidingWindow(Record):
    """The part of the KV cache that forgets old tokens."""

    tokens: int
    """How many it keeps."""
    kv_values_per_token: float
    """Its part of the model's `kv_values_per_token`."""


class Timing(Record):
    """How fast one replica runs. With B requests in the batch, a step takes `step_ms` + `per_request_ms` x B +
    `per_root_request_ms` x sqrt(B) + `per_thousand_tokens_ms` for each thousand tokens in their contexts.
    """

    card: str
    """A name from `cardhour cards`, or from this file's `cards`."""
    cards: int
    """Whole cards in the replica."""
    quantization: Literal["fp16", "fp8", "fp4"]
    kv_cache: Literal["fp16", "fp8", "fp4"] | None
    """The precision of the KV cache. Default: 'fp16', whatever the weights are."""
    status: Literal["measured", "estimated"]
    """Default: 'estimated'."""
    date: str | None
    """When it was measured, or the measurements were taken from their source."""
    source: str | None
    kv_tokens: float | None
    """Room in the KV cache. Default: worked out from the memory that the weights leave."""
    step_ms: float
    per_request_ms: float
    per_root_request_ms: float
    per_thousand_tokens_ms: float
    prefill_ms: float
    """For each input token that is not cached."""
    largest_batch: int | None
    """The largest batch that was measured. A result says so where a replica runs a larger one."""
    input_range: list[int] | None
    """The shortest and the longest input that was measured, in tokens."""


class Model(Record):
    """A language model that replicas can serve."""

    source: str | None
    """Where its size and shape come from."""
    billion_parameters: float
    billion_active_parameters: float | None
    """Those that one token uses. Default: all of them."""
    experts: Experts | None
    """For a mixture of experts."""
    layers: int | None
    """A model with no timing needs this."""
    hidden_size: int | None
    attention_width: float | None
    """Query heads x head size, added over the layers that attend to every token. Default: `layers` x `hidden_size`."""
    kv_heads: int | None
    """The most cards over which the KV cache can be split. More cards hold copies. A latent cache has 1."""
    kv_values_per_token: float
    """What the KV cache holds for one token: 2 x layers x KV heads x head size."""
    sliding_window: SlidingWindow | None
    """The layers that keep only the latest tokens."""
    state_values_per_request: float | None
    """What layers of linear attention hold for a request of any length."""
    context_tokens: float | None
    """The longest request, input and output together. Default: no limit."""
    quantization: Literal["fp16", "fp8", "fp4"] | None
    """The usual precision of its weights. Default: that of its first timing, or else 'fp16'."""
    kv_cache: Literal["fp16", "fp8", "fp4"] | None
    """The usual precision of its KV cache. Default: that of its first timing, or else 'fp16'."""
    timings: list[Timing]
    """The model's measured speed on some hardware. On any other, it is estimated."""


class FitDelivery(Record):
    """One replica at its largest batch."""

    model: str
    card: str
    cards: int
    quantization: Literal["fp16", "fp8", "fp4"]
    kv_cache: Literal["fp16", "fp8", "fp4"]
    status: Literal["measured", "estimated"]
    kv_tokens: float
    batch: float
    largest_measured_batch: int | None
    """In the measurements that its speed rests on."""
    limited_by: str
    """`kv_cache`, `latency` or `max_batch`."""
    output_per_s: float
    output_per_s_range: list[float] | None
    """For an estimate: where eight measurements in ten would lie."""
    output_per_card_s: float
    time_per_token_s: float | None
    """Nothing, where it can serve no such request."""


class Listing(Record):
    """The served models, with what a replica of each delivers. It serializes as `cardhour models --json` prints it."""

    format: int
    version: str
    tokens: Prompt
    models: dict[str, Model]
    replicas: list[FitDelivery]
    warnings: list[Caution]


class PoolOutline(Record):
    """One pool of an `Outline`."""

    cards: float
    """In service, on average."""
    captive_cards: float
    """The load that can run nowhere else, by the larger of its compute and memory."""


class TenantOutline(Record):
    """One tenant of an `Outline`."""

    offered_cards: float
    """The mean load, in cards of compute."""
    offered_memory_cards: float
    """The mean load, in cards of memory."""
    jobs: float | None
    """Expected in the window. `None` for a service."""


class Outline(Record):
    """A valid scenario's offered load and capacity. It serializes as `cardhour check --json` prints it.  Loads are
    means over the window, in cards, as if all work ran in the first pool that it may use.
    """

    format: int
    """The version of the result format."""
    version: str
    """The release of cardhour."""
    cards: float
    """The cards in service, on average, in all pools."""
    offered_cards: float
    """The compute that tenants would hold if nothing were refused."""
    offered_memory_cards: float
    """The memory, likewise."""
    pools: dict[str, PoolOutline]
    """By name."""
    tenants: dict[str, TenantOutline]
    """By name."""
    inputs: list[OriginsInput]
    """Which were measured, fitted or assumed, and what became of each trace's rows."""
    understood: dict[str, TableSummary]
    """What was understood of each trace, by the key of the table that names it."""
    warnings: list[Caution]
    """The warnings that need no simulation."""
    scenario: dict[str, Any]


class InputFile(Record):
    """A file that was read."""

    path: str
    """As it was given."""
    sha256: str | None
    """The hash of its bytes. A pipe has none."""


class PackInput(Record):
    """Two tables, or a scenario."""

    nodes: InputFile | None
    """The table of nodes."""
    tasks: InputFile | None
    """The table of tasks."""
    scenario: str | None
    """The scenario's name."""


class CurvePoint(Record):
    """The allocation once this much had been offered."""

    load: float
    """The compute offered so far, as a share of the fleet's."""
    allocation: Estimate
    """The compute placed so far, likewise."""


class PolicyPacking(Record):
    """What one policy achieved."""

    allocation: Estimate
    """The compute placed by the end, as a share of the fleet's."""
    difference: Estimate
    """The allocation less the first policy's, on the same tasks. The first policy has none."""
    unplaced_share: Estimate
    """The share of the tasks offered that found no place."""
    curve: list[CurvePoint]
    """Allocation at even steps of offered load. The last point is the end."""


class PackResult(Record):
    """How full each policy got the fleet, with all that is needed to repeat the study."""

    format: int
    """The version of this layout."""
    version: str
    """The version of the program."""
    input: PackInput
    """Where the nodes and tasks came from."""
    load: float
    """The compute offered, as a share of the fleet's."""
    replications: int
    """How many orders of arrival each policy met."""
    seed: int
    """What those orders were drawn from."""
    nodes: int
    """The nodes in the fleet."""
    cards: int
    """The cards on all the nodes."""
    policy: str
    """The name of the first policy, with which the others are compared."""
    allocation: Estimate
    """The allocation under `policy`."""
    policies: dict[str, PolicyPacking]
    """Every policy by name, in the order asked for."""
    inputs: list[OriginsInput]
    """What the nodes and tasks rest on."""
    warnings: list[Caution]
    """What in the input bears on these figures."""


class Best(Record):
    """The winner of a search, run again on fresh seeds, since a winner is partly lucky."""

    set: dict[str, Any]
    """What makes it of the scenario. In JSON, an object by dotted key."""
    confirmed: bool
    """Whether it met the requirements on the fresh seeds too."""
    result: RunResult
    """On the fresh seeds."""


class PlannedOrder(Record):
    pool: str
    month: float
    """From the opening to the delivery or the retirement."""
    date: str
    order_by: str | None
    """For a purchase: the last day on which to order it."""
    nodes: int
    """Negative for a retirement."""
    nodes_after: int
    """What the pool then owns."""
    cost: float
    """The capex, or if negative the resale."""


class Alternative(Record):
    npv: Estimate
    gain_of_best: Difference | None
    """The best plan's NPV less this one's."""
    peak_funding: Estimate
    years_missing_targets: list[int]
    """Counted from 1."""


class ReactiveRule(Record):
    """On each of its dates, order enough for the whole fleet to be so busy on delivery."""

    pool: str
    busy_share: float
    """Expected demand over all the capacity owned."""
    gain_over_best: Difference | None
    """The rule's NPV less that of the best plan, which is the value of buying in tranches."""
    nodes_bought: Estimate
    """Over the whole period."""
    meets_targets: bool
    """Whether every target holds in every year."""


class PlanResult(Record):
    format: int
    version: str
    best: Best
    """It is `confirmed` if every target holds in every year."""
    orders: list[PlannedOrder]
    """What the best plan adds to the scenario, by date."""
    doing_nothing: Alternative
    """The scenario as it is written. Like the next, it is run on the seeds of `best`."""
    buying_now: Alternative | None
    """The same nodes, all delivered on the first date. Nothing, if that is the best plan or is past a limit."""
    cannot_buy_now: str | None
    """The limit that it is past."""
    rule: ReactiveRule | None
    """Where demand is uncertain, and there is more than one date to buy on."""
    fleets_tried: int
    """Each is one fleet in one stage."""
    warnings: list[Caution]
    scenario: dict[str, Any]
    """With the best plan in it, so that `cardhour run` can take the saved result."""


class RateCardRow(Record):
    """The prices on one tariff, in one window or above one volume."""

    tariff: str
    """The tariff's name, or `list`."""
    applies: str
    """When the row applies, such as `mon-fri 22:00 to 06:00`. Empty for all ordinary use."""
    discount: float
    """The share that it takes off the list price."""
    prices: dict[str, float]
    """By product, such as `h100`, `a100 3g.40gb` or `api output`: the price of an hour, or of a million tokens."""


class SettingPoint(Record):
    """The best rate card, with one price or discount moved."""

    value: float
    """The price or the discount."""
    gain: Difference
    """Over the best, on the first few of the search's replications."""
    is_adequate: bool
    """Whether every target and requirement is met."""


class PriceSetting(Record):
    """One price or discount of the best rate card."""

    key: str
    """The dotted key."""
    is_discount: bool
    """Whether the values are shares off list, and not money."""
    today: float
    """As the scenario has it."""
    best: float
    """On the best rate card."""
    safe_from: float
    """The lowest that it can go alone before a target is missed, or 1% of the revenue is lost."""
    safe_to: float
    """The highest."""
    points: list[SettingPoint]
    """The values that were tried beside the rest of the best rate card, rising."""


class TariffGain(Record):
    """The best rate card, against the same with one tariff's discounts at zero."""

    gain: Difference
    """On the search's seeds."""
    is_adequate_without: bool
    """Whether every target and requirement is met without them."""


class ElasticityCheck(Record):
    """The advice, if every tenant's elasticity is wrong by one factor."""

    factor: float
    """What each elasticity was multiplied by."""
    gain: Difference
    """The best rate card less today's."""
    is_adequate: bool
    """Whether the best rate card still meets every target and requirement."""
    survives: bool
    """Whether it does so, and earns no less than today's beyond noise or today's misses a target."""


class PriceResult(Record):
    """The best rate card, and how firm that advice is. It serializes as `cardhour price --json` prints it."""

    format: int
    """The version of the result format."""
    version: str
    """The release of cardhour."""
    objective: str
    """The figure that was maximized: `lifetime.npv`, or `profit` where no hardware is bought. Every gain is in it."""
    best: Best | None
    """The rate card that earns most and meets every target, if any that was tried does."""
    current: RunResult
    """Today's rate card, on the same seeds as `best`."""
    gain: Difference | None
    """The best less today's, on those seeds."""
    rate_card: list[RateCardRow]
    """The best as a customer would see it, with the list prices first."""
    settings: list[PriceSetting]
    """Each price and discount that the search could move."""
    tariffs: dict[str, TariffGain]
    """By tariff: what its discounts add."""
    elasticities: list[ElasticityCheck]
    """The best against today's again, with customers who answer prices less, and more."""
    cards_tried: int
    """How many rate cards were run."""
    warnings: list[Caution]
    """About the search. Each result has its own."""


class FloorParts(Record):
    """The means of what adds up to the floor, for each card-hour of the contract."""

    displaced_work: float
    """What the customers who stay would have paid for the work that no longer fits."""
    lost_customers: float
    """What those who leave over poorer service would have paid."""
    energy: float
    sla_credits: float
    """What more is given back, to others and to the contract itself."""
    new_nodes: float
    """The capital of new nodes, for the term."""
    other_costs: float
    """Rent, space and support."""


class ServiceReading(Record):
    """One figure of one tenant's service."""

    tenant: str
    figure: str
    """Its key among the tenant's figures."""
    value: float | None
    """Nothing, where the tenant asked for nothing."""
    limit: float | None
    is_met: bool | None
    """Nothing, where there is no limit."""


class Way(Record):
    """One way to serve the contract. Money is discounted to the window's opening."""

    floor_per_card_hour: Estimate
    """The price at which the contract changes nothing."""
    floor_parts: FloorParts
    measured_with_cards: int | None
    """Where the contract is too small to stand out from the noise: the block whose effects were scaled down to it."""
    gain: Difference
    """What it adds at its price."""
    displaced_share: float
    """The share of its card-hours that others would otherwise have held."""
    new_nodes: int
    new_nodes_pool: str | None
    floor_if_idle_after: float | None
    """With new nodes that are bought: the floor if they are worth only their residual after the term."""
    keeps_targets: bool
    """Whether every target is met, or is missed by about as much as it would be anyway."""
    service: list[ServiceReading]
    """Everyone's service in the term, and last the contract's own."""
    set: dict[str, Any]
    """What puts it in the scenario. In JSON, an object by dotted key."""


class QuoteResult(Way):
    format: int
    version: str
    contract: dict[str, Any]
    pool: str
    from_: str
    """The first day of the term."""
    decision: Literal["accept", "accept_with_new_nodes", "refuse"]
    fits_fleet: bool
    """Whether the pool has the cards for it. If not, the figures at the top level are those of buying nodes."""
    with_new_nodes: Way | None
    """Where the contract would displace much work or break a target: the same, with nodes bought for it."""
    cannot_buy: str | None
    """Why nodes cannot be bought for it, where they would be wanted."""
    service_without: list[ServiceReading]
    """Everyone's service in the term, without the contract."""
    inputs: list[OriginsInput]
    warnings: list[Caution]
    scenario: dict[str, Any]


class Forecast(Record):
    """What the replications expected of a figure, in a period of the real one's length."""

    mean: float
    """The mean over the replications."""
    p05: float
    """The 5th percentile of the replications."""
    p95: float
    """The 95th percentile of the replications."""
    difference: float
    """The real figure less the mean."""
    is_within: bool
    """Whether the real figure lies from `p05` to `p95`."""


class Outturn(Record):
    """One real figure beside its forecast."""

    actual: float
    """What happened."""
    forecast: Forecast | None
    """`None` for money, where the scenario has no list price."""


class Miss(Record):
    """The real profit less the forecast's mean. Each part is positive where it raised the profit."""

    total: float
    """The sum of the three parts."""
    volume: float
    """The card-hours beyond the forecast, at the revenue that it expected of each."""
    price: float
    """The rest of the change in revenue: other prices, discounts and credits, or another mix of them."""
    cost: float
    """The forecast's cost less the real one."""


class Variance(Record):
    """A real period against its forecast. `cardhour run --actual` prints it under `actual`."""

    name: str
    """The period's `name`, or else that of its file."""
    hours: float
    """The length of the period."""
    basis: dict[str, Any]
    """The stretches of the simulation that the forecast is taken from."""
    scale: float
    """The period's length over that of those stretches, by which the forecast's figures are multiplied."""
    card_hours: Outturn
    """Card-hours held, with each slice counted at the larger of its compute and memory."""
    revenue: Outturn
    """Net of discounts and credits."""
    cost: Outturn
    """The total cost."""
    profit: Outturn
    """Revenue less cost, before any subsidy."""
    cost_origin: Literal["measured", "fitted", "assumed"]
    """Assumed where the cost is a bill's, which prices the real use at its scenario's costs."""
    miss: Miss | None
    """`None` where the scenario has no list price."""


class RunOutput(RunResult):
    actual: Variance | None


class Errors(Record):
    """In throughput, as shares of what was measured."""

    rows: int
    median_error: float
    worst_error: float


class Prediction(Record):
    """One row, measured and predicted."""

    input_tokens: float
    output_tokens: float
    concurrency: float
    batch: float
    """The requests that the KV cache has room for, if that is fewer."""
    measured_output_per_s: float
    predicted_output_per_s: float
    error: float
    left_out: bool
    """Whether it was predicted by a fit that had not seen it."""


class ServingFit(Record):
    """A fitted timing with its errors. It serializes as `cardhour fit serving --json` prints it."""

    format: int
    version: str
    files: list[InputFile]
    model: str
    timing: Timing
    """The timing's `card` is empty, and its `cards` 0, where they are not known."""
    kv_tokens: float | None
    kv_tokens_basis: Literal["stated", "saturation", "memory", "most_held", "unknown"]
    rows_read: int
    fitted: Errors
    """After rows that repeat a prompt shape and concurrency are merged."""
    left_out: Errors
    method: Literal["cross_validation", "holdout"]
    rows: list[Prediction]
    toml: str
    """The table for a scenario."""
    warnings: list[Caution]


class Shard(Record):
    """One of several machines' shares of a study, written `3/16`."""

    number: int
    """From 1."""
    of: int


class ShardResult(Record):
    """What a shard did. It serializes as `cardhour study --shard --json` prints it."""

    format: int
    version: str
    shard: Shard
    pieces: int
    """The pieces of the whole study. Points that differ only in money are one piece."""
    pieces_saved: int


class Safety(Record):
    """The sized fleet, less the cheapest one that meets the targets in the mean. Both meet the same futures."""

    nodes: int
    """Owned nodes."""
    cost: Estimate
    """Money in the window."""
    per_card_hour: Estimate
    """In `break_even.per_card_hour`."""
    set_without: dict[str, Any]
    """The fleet that meets the targets only in the mean. In JSON, an object by dotted key."""
    futures_met_without: Estimate
    """The share of futures in which that fleet meets every target."""


class IdleSplit(Record):
    """Card-hours that add up to `capacity.idle`."""

    headroom: Estimate
    """What stays idle on the fewest nodes that meet the targets."""
    surplus: Estimate
    """The rest."""


class Saving(Record):
    """What one step saves, at equal service."""

    nodes: int
    """Owned nodes."""
    cost: Estimate
    """Money in the window."""
    per_card_hour: float | None
    """The mean saving, over the card-hours that the current fleet sells."""


class Savings(Record):
    """Causes are removed in the order of these fields, and the fleet is sized again after each, so the savings add
    up. One is `None` if no fleet met the targets at its step or the one before.
    """

    idle: Saving | None
    """From keeping only the nodes in service that the targets need. Negative where there are too few."""
    spare: Saving | None
    """From holding no spares back."""
    down: Saving | None
    """From nodes that never fail, and need no maintenance."""
    stranded: Saving | None
    """From any free capacity being able to serve any request."""


class SizeTrial(Record):
    """One fleet that the search ran."""

    set: dict[str, Any]
    """The fleet's nodes and spares. In JSON, an object by dotted key."""
    nodes: int
    """Owned, in all pools."""
    is_adequate: bool
    """Whether it met every target with no growing queue."""
    cost: Estimate
    """The fleet's `cost.total`."""
    break_even: Estimate
    """The fleet's `break_even.per_card_hour`."""


class SizeResult(Record):
    """How many nodes the targets need. It serializes as `cardhour size --json` prints it."""

    format: int
    """The version of the result format."""
    version: str
    """The release of cardhour."""
    best: Best | None
    """The cheapest fleet that meets every target with no growing queue, if any does."""
    safety: Safety | None
    """What `run.futures` adds to that fleet."""
    current: RunResult | None
    """The fleet as the scenario has it, unless it is too small to hold some job at all."""
    idle: IdleSplit | None
    """The current fleet's idle card-hours, split by whether the targets need them."""
    savings: Savings | None
    """What removing each part of the current break-even would really save."""
    tried: list[SizeTrial]
    """Every fleet that the search ran, smallest first."""
    warnings: list[Caution]
    """About the search. Each result has its own."""


class Requirement(Record):
    """A limit on a figure, such as `tenants.chat.availability >= 99.9%`. True counts as 1."""

    figure: str
    comparison: str
    limit: float


class Goal(Record):
    minimize: str | None
    maximize: str | None
    require: list[Requirement]


class Point(Record):
    """One variant of a study's scenario."""

    variant: str | None
    """The named variant that it belongs to."""
    set: dict[str, Any]
    """What makes it of the scenario. In JSON, an object by dotted key."""
    meets_requirements: bool
    """True also where there are none."""
    figures: dict[str, Estimate]
    """The shown figures, by dotted path."""
    difference_from_best: Difference | None
    """This point less the leading one, in the figure that they are ranked by."""
    error: str | None
    """Why it has no result."""
    result: RunResult | None
    """The point's whole result."""


class SensitivityEnd(Record):
    """One end of a `Sensitivity`."""

    value: str
    """As `--set` would take it."""
    is_adequate: bool
    """Whether every target is met there, with no growing queue."""
    differences: dict[str, Difference]
    """The paired change in each shown figure."""


class Sensitivity(Record):
    """One bar of a tornado chart."""

    key: str
    """The dotted key that was moved."""
    low: SensitivityEnd
    """At its first value."""
    high: SensitivityEnd
    """At its second."""


class StudyResult(Record):
    """Every point of a study. It serializes as `cardhour study --json` prints it."""

    format: int
    """The version of the result format."""
    version: str
    """The release of cardhour."""
    name: str
    """The study's title."""
    vary: dict[str, list[Any]]
    """The values of each varied key. Among the points, the last key changes fastest."""
    equal_service: bool
    """Whether each point was first sized for its targets."""
    goal: Goal
    show: list[str]
    """The figures to table and chart, by dotted path."""
    best: Best | None
    """The best point that meets the requirements, if there is a goal and any does."""
    best_point: int | None
    """The index of the best point in `points`."""
    ranked_by: str | None
    """The figure by which points are set against the leading one: the goal's, or else the first shown that is money."""
    leading_point: int | None
    """The index of the best point or, with no goal, of the one that does best by that figure and meets its targets."""
    written_point: int | None
    """The index of the point that is the scenario as it is written, if one is."""
    points: list[Point]
    """For each named variant, every combination of the varied values."""
    sensitivity: list[Sensitivity]
    """One key moved at a time, with the widest range of the first shown figure first."""
    sensitivity_base: dict[str, Estimate]
    """The shown figures with no key moved."""
    warnings: list[Caution]
    """About the study. Each result has its own."""


class Usage(Record):
    """Successful requests and their tokens."""

    input_per_month: float
    """Input tokens, cached or not."""
    cached_per_month: float
    """The input tokens that repeat an earlier prompt."""
    output_per_month: float
    """Output tokens."""
    requests_per_month: float
    """Requests."""
    batch_share: float
    """The share that can wait a day."""
    peak_to_mean: float
    """The load in the busiest step, over the mean."""
    step_s: float
    """The length of a step."""


class BuyCapacity(Record):
    """One server at full load."""

    model: str | None
    """What it serves."""
    card: str | None
    """What it runs on."""
    cards: float
    """How many of those."""
    output_tokens_per_s: float
    """One server's throughput."""
    output_tokens_per_s_range: list[float] | None
    """For an estimate: where eight measurements in ten would lie."""
    quantization: str | None
    """For a model: the precision of its weights."""
    kv_cache: str | None
    """The precision of its KV cache."""
    batch: float | None
    """The requests that it runs at once when full."""
    basis: Literal["stated", "measured", "estimated", "published", "assumed"]
    """What the throughput rests on."""
    capacity_per_month: float
    """Output tokens in 730 hours."""
    cost_per_million_output: float | None
    """Of its rent on demand."""
    mean_load: float
    """The mean load, in servers."""
    peak_load: float
    """The highest load, once the work that can wait has been moved."""


class Latency(Record):
    """How a server answers at the buyer's peak, cold starts aside."""

    peak_utilization: float
    """How busy it is then, spares aside."""
    time_per_token_s: float
    """From one output token to the next."""
    p50_time_to_first_token_s: float | None
    """The median time from a request to its first token. None where the server is full, and its queue has no bound."""
    p99_time_to_first_token_s: float | None
    """The 99th percentile of that time."""


class Candidate(Record):
    """One server that was tried, with the option that costs least on it."""

    name: str
    """Its cards and the precision of its weights, as in `2 x h100-80gb at fp8`."""
    output_tokens_per_s: float
    """Its throughput at full load."""
    basis: Literal["stated", "measured", "estimated", "published", "assumed"]
    """What that rests on."""
    kind: str
    """The option."""
    is_ruled_out: bool
    """Whether the buyer's needs rule out every option on it."""
    servers: float
    """The most servers that the option holds at once, spares included."""
    monthly: float
    """All that the option costs."""
    latency: Latency
    """How it answers at the peak."""


class AlwaysOn(Record):
    """The whole servers that the mean load needs, and nothing but their hardware."""

    servers: float
    """One at least."""
    monthly: float | None
    """The servers' rent on demand."""
    reserved_monthly: float | None
    """The servers' rent if they are reserved."""
    owned_monthly: float | None
    """The servers' cost if they are owned."""
    utilization: float
    """The mean load over their capacity."""
    unserved_share: float
    """The share of the load that comes while they are full."""


class BusyHours(Record):
    """Only the hours of work, at full load."""

    hours: float
    """Server-hours."""
    monthly: float | None
    """The rent of the busy hours, on demand."""


class BuyBreakEven(Record):
    """Where one server's hardware costs as much as an API."""

    output_per_month: float
    """The volume."""
    utilization: float
    """As a share of the server's capacity."""


class ApiCost(Record):
    """An API's bill, and when one server's hardware would cost no more."""

    monthly: float
    """With its discounts and its failures."""
    break_even_output_per_month: float | None
    """The lowest volume at which `always_on.monthly` is no higher, if one server can make so much."""
    break_even_utilization: float | None
    """How busy that server then is."""
    break_even: dict[str, BuyBreakEven | None]
    """The break-even of each way to have an always-on server that has a price. None where it can never pay."""


class Quote(Record):
    """One option, with everything that it costs."""

    name: str
    """In words."""
    kind: str
    """What it is."""
    method: str
    """How it was costed."""
    monthly: float
    """The sum of its `parts`."""
    hardware: float
    """The part of that for cards, with their power and space."""
    labour: float
    """The part for engineers' time."""
    server: str | None
    """For a model: the server that suits this option best, as in `2 x h100-80gb at fp8`."""
    latency: Latency | None
    """How that server answers. A batch on spot has none."""
    per_request: float
    """For each successful request."""
    per_million_output: float
    """With the input that goes with them."""
    parts: dict[str, float]
    """The parts of the bill that cost something."""
    ruled_out: list[str]
    """Why the buyer cannot use it. Empty if it can."""
    servers: float | None
    """The most that it holds at once, spares included."""
    utilization: float | None
    """The servers' hours at full load, over the hours paid for."""
    delayed_share: float
    """The share of the load that waits for a server to start."""
    rest_to: str | None
    """The key of the option that takes the rest of the work, whose cost is in `parts`."""
    rest_share: float
    """The share of the work that goes to `rest_to`."""
    beats_apis_from: float | None
    """The lowest volume at which it costs no more than the cheapest API. None where it never does."""


class Crossover(Record):
    """A volume at which another option becomes the cheapest."""

    output_per_month: float
    """The volume."""
    from_: str | None
    """The key of the cheapest below it."""
    to: str | None
    """And above it."""


class WhatIf(Record):
    """The answer with one thing changed."""

    change: str
    """The change, in words that follow 'if'."""
    cheapest: str
    """The key of the cheapest option then."""
    monthly: float
    """The monthly cost of the option that would be cheapest."""


class Curves(Record):
    """Cost against volume."""

    output_per_month: list[float]
    """Rising."""
    monthly: dict[str, list[float]]
    """By the option's key, a cost for each of those."""


class Map(Record):
    """The cheapest option over a grid."""

    output_per_month: list[float]
    """Of each column, in even steps of its logarithm."""
    peak_to_mean: list[float]
    """Of each row, likewise."""
    cheapest: list[list[str | None]]
    """Keys, by row and then by column."""


class BuyInput(Record):
    """A figure that the comparison used."""

    value: Any
    """As a file would give it."""
    basis: Literal["stated", "measured", "estimated", "published", "assumed"]
    """What it rests on."""
    date: str | None
    """When it was taken."""
    source: str | None
    """Where from."""
    note: str | None
    """What else bears on it."""


class Verdict(Record):
    """Every option's cost, and where the answer would change."""

    format: int
    """The version of this layout."""
    version: str
    """The version of the program."""
    name: str
    """The file's `name`, or else its own."""
    currency: str
    """The symbol shown before money."""
    cheapest: str | None
    """The key in `options` of the cheapest that is not ruled out."""
    traffic: Usage
    """The month's work."""
    server: BuyCapacity | None
    """The server of the cheapest option that has any, if the file gives a model or a throughput."""
    servers: list[Candidate]
    """Each card, count and precision that was tried and has a price, from the cheapest up."""
    always_on: AlwaysOn | None
    """The usual calculator's figure. It is no option, since it has no room for a peak or a failure."""
    busy_hours: BusyHours | None
    """The least that rent on demand could come to."""
    apis: dict[str, ApiCost]
    """Each API against one server."""
    options: dict[str, Quote]
    """Every option that has a price, from the cheapest up. An API's key is `apis.NAME`."""
    not_priced: dict[str, str]
    """The others, each with the key that it lacks."""
    crossovers: list[Crossover]
    """Each change of the cheapest option, by rising volume."""
    what_ifs: list[WhatIf]
    """The answer under other assumptions."""
    curves: Curves
    """The volumes that were searched, and what each option costs at them."""
    map: Map
    """The cheapest option by volume and peakiness."""
    inputs: dict[str, BuyInput]
    """Each figure that was used, by its key in a file. The key of another card's price than `server`'s ends with `
    of CARD`.
    """
    scenario: Any
    """The file with its overrides and the built-in figures that it used: enough to repeat the comparison."""
    warnings: list[Caution]
    """Reasons to read it with care."""
