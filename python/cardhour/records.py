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
    """The number of forecasts."""
    inside: int
    """How many of their ranges held the outcome."""
    naive_inside: int
    """How many of the naive forecast's ranges held it."""
    width: float
    """The typical width of a range: the geometric mean of `p95` divided by `p05`."""
    score_over_naive: float | None
    """The mean interval score, divided by the naive forecast's. Lower is better."""


class Spread(Record):
    """The 5th, 50th and 95th percentiles of a forecast."""

    p05: float
    """The 5th percentile."""
    median: float
    """The median."""
    p95: float
    """The 95th percentile."""


class BacktestTrial(Record):
    """One figure's forecast, beside what happened."""

    forecast: Spread
    """cardhour's forecast."""
    naive: Spread
    """The naive forecast: a random walk from the last week."""
    outcome: float
    """What really happened."""
    is_inside: bool
    """Whether the outcome lay in the range of cardhour's forecast."""


class Cut(Record):
    """One forecast, made from the days before a date."""

    date: str
    """The date of the forecast."""
    days_seen: int
    """The days of the trace that came before it."""
    card_hours: BacktestTrial
    """The forecast of each figure, by name. One that was undefined is left out."""
    peak_cards: BacktestTrial
    """The forecast of each figure, by name. One that was undefined is left out."""
    break_even: BacktestTrial
    """The forecast of each figure, by name. One that was undefined is left out."""


class BacktestResult(Record):
    """It serializes as `cardhour backtest --json` prints it."""

    format: int
    version: str
    way: Literal["resample", "fit"]
    """How forecasts were made: `resample` or `fit`."""
    record_days: int
    """The whole days that all the traces cover."""
    ahead_days: int
    """The length of each forecast."""
    separate_tests: int
    """How many of the forecasts do not overlap."""
    holds: bool | None
    """Whether the ranges of every figure hold nine outcomes in ten. It is `None` if the trace is too short to tell."""
    scores: dict[str, Score]
    """The score of `card_hours`, `peak_cards` and `break_even`, by name."""
    cuts: list[Cut]
    """Each date from which a forecast was made."""
    is_fleet_assumed: bool
    """Whether you gave only a trace, so that the fleet and its cost are assumptions."""
    warnings: list[Caution]
    scenario: dict[str, Any]


class MigProfile(Record):
    """One size of MIG slice."""

    compute_slices: int
    """The parts of the card's compute that the profile takes."""
    slots: int
    """The slots of memory that it takes."""
    starts: list[int]
    """The slots at which it may begin, counted from 0."""


class Mig(Record):
    """How a card is cut by MIG."""

    source: str | None
    """Where these figures come from."""
    compute_slices: int
    """The number of parts into which the card's compute is cut: 7 on an H100."""
    slots: int
    """The number of parts into which its memory is cut, at most 16: 8 on an H100."""
    profiles: dict[str, MigProfile]
    """The MIG profiles, by name."""


class Vgpu(Record):
    """How a card is shared by vGPU."""

    source: str | None
    """Where these figures come from."""
    instances: dict[str, int]
    """How many guests of each profile fit on a card, such as `{ 16C = 4, 32C = 2 }`."""


class Card(Record):
    """A type of card."""

    maker: str | None
    """Who makes the card. Estimates of a model's speed were calibrated only on NVIDIA's. Default: NVIDIA."""
    memory_gb: float
    """The card's memory."""
    bandwidth_gb_per_s: float | None
    """The card's memory bandwidth. An estimate of a model's speed needs it."""
    power_w: float | None
    """The card's rated power. It changes no result."""
    fp16_tflops: float | None
    """The card's peak arithmetic at 16 bits. An estimate of a model's speed needs it."""
    narrowest_arithmetic: Literal["fp16", "fp8", "fp4"] | None
    """The lowest precision in which the card can multiply. Each halving doubles its TFLOPS. Default: 'fp16'."""
    link_gb_per_s: float | None
    """The bandwidth to the other cards in its node. Default: 32, as over PCIe 4."""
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
    """Cost divided by owned card-hours: the break-even of a fleet that is always full."""
    spare: Estimate
    """The part that pays for spare nodes."""
    down: Estimate
    """The part that pays for nodes that are down."""
    stranded: Estimate
    """The part that pays for stranded capacity."""
    idle: Estimate
    """The part that pays for idle capacity."""


class FiguresBreakEven(Record):
    """Prices at which revenue would meet cost. Demand stays as it is, unless a figure says otherwise."""

    per_card_hour: Estimate
    """The break-even: cost divided by allocated card-hours."""
    per_useful_card_hour: Estimate
    """Cost divided by useful card-hours."""
    per_billed_card_hour: Estimate
    """Cost divided by the card-hours of paying tenants. A slice counts by the larger of its compute and memory."""
    after_subsidy_per_card_hour: Estimate
    """The break-even, with the subsidy and the carried balance taken off the cost."""
    asking_per_card_hour: Estimate
    """The price to ask: `after_subsidy_per_card_hour`, raised to earn the target margin."""
    list_scale: Estimate
    """What every list price must be multiplied by for the window's revenue to equal its cost, if demand stays as it
    is.
    """
    list_per_card_hour: Estimate
    """The opening list price of a whole card at `list_scale`. Its `p95` covers cost in 95% of runs. For several
    pools it is a mean, weighted by sales.
    """
    equilibrium_scale: Estimate | None
    """The lowest multiple of today's list prices that covers the window's cost after demand has responded. Only the
    fleet has it, and only beside `price_response`.
    """
    sustainable_scale: Estimate | None
    """The price to publish, as a multiple of today's list prices. Only the fleet has it."""
    parts: Parts
    """The parts that add up to `per_card_hour`. They are shares of cost, and not possible savings."""


class FiguresCapacity(Record):
    """Card-hours. `allocated`, `stranded`, `idle`, `spare` and `down` add up to `owned`."""

    owned: Estimate
    """All card-hours, spares included. It is the sum of `allocated`, `stranded`, `idle`, `spare` and `down`."""
    allocated: Estimate
    """Card-hours held by tenants."""
    useful: Estimate
    """Allocated card-hours that were not spent on starting, checkpoints or lost work."""
    stranded: Estimate
    """Card-hours that were free, but in pieces that demand could not use."""
    idle: Estimate
    """Card-hours that were free and usable."""
    spare: Estimate
    """Card-hours of healthy nodes that were held back."""
    down: Estimate
    """Card-hours lost to failures and maintenance."""
    reserved_unused: Estimate
    """Card-hours that were reserved and not used by their holder. They were free, or lent to preemptible work."""


class Memory(Record):
    """Card-hours of memory. With spare and down cards they add up to those owned."""

    allocated: Estimate
    """Card-hours of memory held by tenants."""
    stranded: Estimate
    """Card-hours of memory that were free, but in pieces that demand could not use."""
    idle: Estimate
    """Card-hours of memory that were free and usable."""


class FiguresCost(Record):
    """Money in the window."""

    total: Estimate
    """The sum of the other lines."""
    capital: Estimate
    """The payments that repay the hardware, with its cost of capital."""
    energy: Estimate
    """Electricity, including the building's share."""
    space: Estimate
    """Hosting for the nodes."""
    support: Estimate
    """The nodes' upkeep, and all the costs in `[support]`."""
    rent: Estimate
    """The rent of rented cards."""
    overhead: Estimate
    """Costs that belong to no node."""


class OutageFigures(Record):
    """What failures and maintenance did in the window."""

    incidents: Estimate
    """The failures of a card, a node or a rack."""
    customers_per_incident: Estimate
    """The mean number of customers whose work an incident interrupts. It is zero if there was no incident."""
    work_per_incident: Estimate
    """The mean number of jobs and replicas that an incident interrupts."""
    most_customers_hit: Estimate
    """The customers hit by a run's worst incident."""
    interruptions: Estimate
    """The jobs and replicas that failures or maintenance interrupted."""
    migrations: Estimate
    """The jobs and replicas that live migration moved."""


class SupportCost(Record):
    """Money in the window."""

    upkeep: Estimate
    """The cost set by `support_per_node_month`."""
    on_call: Estimate
    """The cost of staff on call."""
    monitoring: Estimate
    """The cost of monitoring nodes."""
    incidents: Estimate
    """The cost of handling failures."""
    tickets: Estimate
    """The cost of answering tickets."""
    catalog: Estimate
    """The cost of keeping each profile on sale."""


class Totals(Record):
    """The capacity and money of a pool or of the fleet, in the window."""

    break_even: FiguresBreakEven
    """Prices at which revenue would equal cost."""
    capacity: FiguresCapacity
    """Where the card-hours went. A slice counts by its share of compute."""
    memory: Memory
    """Where the card-hours in service went, with each slice counted by its share of memory."""
    utilization: Estimate
    """Allocated card-hours, as a share of those owned."""
    memory_utilization: Estimate
    """Utilization, with each slice counted by its share of memory."""
    fragmentation: Estimate
    """Stranded card-hours, as a share of all that were free."""
    cost: FiguresCost
    """The cost of the window, line by line."""
    revenue: Estimate
    """What customers paid, after discounts and SLA credits."""
    discounts: Estimate
    """What discounts took off the bills, against paying the list price on demand for the same use."""
    pays_if_retains_share: Estimate
    """The share of use that the discounts must win or keep in order to pay for themselves."""
    profit: Estimate
    """Revenue less cost, before any subsidy and any other funds."""
    loss_probability: Estimate
    """The share of runs that made a loss."""
    subsidy: Estimate
    """Money from outside. It lowers the price to ask, and is not revenue."""
    other_funds: Estimate
    """The value of free use at the list price, where other funds pay for it. It is not revenue."""
    nodes: Estimate
    """The most nodes owned at once, spares included."""
    node_failures: Estimate
    """The number of node failures."""
    outages: OutageFigures
    """What failures and maintenance did."""
    support: SupportCost
    """The parts of `cost.support`."""
    tickets: Estimate
    """The support tickets that customers opened."""
    credits: Estimate
    """The SLA credits given back to customers."""


class Price(Record):
    """One slice of a profile, for an hour."""

    compute_share: float
    """The slice's share of a card's compute."""
    memory_share: float
    """The slice's share of a card's memory."""
    list_price_per_hour: float | None
    """The slice's list price in the scenario."""
    break_even_per_hour: Estimate
    """The slice's price on the list that just covers the pool's cost."""
    asking_per_hour: Estimate
    """`break_even_per_hour`, after the subsidy and with the target margin."""
    slice_hours: Estimate
    """The hours sold of this profile."""


class PoolFigures(Totals):
    """One pool."""

    price_list: dict[str, Price]
    """Each profile's price for an hour, by name."""
    p99_down_share: Estimate | None
    """The share of nodes down that is exceeded 1% of the time, over all runs together. Only a pool with failures or
    maintenance has it.
    """


class Target(Record):
    """One limit on one figure."""

    limit: float
    """The target, in the figure's unit."""
    met: bool
    """Whether it holds on average. A growing queue misses every target on waits and refusals."""
    is_clear: bool
    """Whether the verdict is beyond simulation noise."""


class Causes(Record):
    """A figure split by why work could not start: the first of these that applied."""

    quota: Estimate
    """Starting would have taken the tenant over its quota."""
    capacity: Estimate
    """Too little capacity was free."""
    fragmentation: Estimate
    """Enough was free, but in pieces that the work could not use."""
    behind: Estimate
    """The work would have fitted, but another job was ahead of it."""


class WaitPercentile(Record):
    """One percentile of a tenant's waits."""

    wait_s: Estimate
    """The wait at that percentile within a replication."""


class JobFigures(Record):
    """The jobs that arrived in the window. `completed`, `gave_up` and `unfinished` add up to `arrived`."""

    arrived: Estimate
    """The jobs that arrived in the window: the sum of `completed`, `gave_up` and `unfinished`."""
    completed: Estimate
    """Jobs that ran to their end or their time limit."""
    gave_up: Estimate
    """Jobs that were refused, in the window or after it: their last attempt ran out of patience."""
    unfinished: Estimate
    """Jobs that had not ended when the window closed, and did not give up later."""
    timed_out: Estimate
    """Completed jobs that their time limit stopped."""
    attempts: Estimate
    """First attempts and retries."""
    refused_share: Estimate
    """The share of arriving jobs that were refused."""
    refused_share_by_cause: Causes
    """`refused_share`, split by what held up the last attempt."""
    mean_wait_s: Estimate
    """The mean time from arrival to first start. Refused jobs do not count."""
    p99_wait_s: Estimate
    """The 99th percentile of that wait within a run."""
    wait_percentiles: dict[str, WaitPercentile]
    """Each of `run.wait_percentiles`, by a name such as `p50` or `p99.9`."""
    queue_growth: Estimate
    """Jobs in the queue when the window closed, less those when it opened."""
    deferred_share: Estimate
    """The share of jobs that were put off for a lower bill."""
    mean_delay_s: Estimate
    """The mean time by which jobs were put off, over all jobs. It does not count as waiting."""


class ServiceFigures(Record):
    """A service's requests in the window."""

    requests: Estimate
    """The requests that arrived."""
    served_share: Estimate
    """The share of requests that were served."""
    availability: Estimate
    """The requests served, as a share of those that would have been served with no failures and no wait for cards."""
    worst_month_availability: Estimate
    """The lowest availability that any of its customers had in any billing month."""
    breach_share: Estimate
    """The share of its customers' months that earned an SLA credit."""
    breach_probability: Estimate
    """The share of runs in which any customer earned an SLA credit."""


class TokenPrices(Record):
    """A list of prices, in the proportions of the service's own."""

    scale: Estimate
    """Those prices, as a multiple of the service's own."""
    asking_scale: Estimate
    """`scale`, after the subsidy and with the target margin."""
    input_per_million: Estimate
    """The price of input that is not cached."""
    cached_per_million: Estimate
    """The price of cached input."""
    output_per_million: Estimate
    """The price of output."""


class TokenParts(Record):
    """The break-even, split by what its cost paid for. The parts allocate cost; they are not savings."""

    base: Estimate
    """The cost if every card owned always served a full batch."""
    spare: Estimate
    """The part that pays for spare nodes."""
    down: Estimate
    """The part that pays for nodes that are down."""
    stranded: Estimate
    """The part that pays for stranded capacity."""
    idle: Estimate
    """The part that pays for idle capacity."""
    starting: Estimate
    """The part that pays for cold starts."""
    headroom: Estimate
    """The part that pays for ready replicas' unused capacity."""
    wasted: Estimate
    """The part that pays for answers that came after the caller had given up."""


class TokenBreakEven(Record):
    """Prices at which a service would cover its share of the fleet's cost, if demand stayed as it is."""

    per_million_tokens: Estimate
    """The cost of a million tokens, counting input and output together."""
    per_million_output: Estimate
    """The cost of a million output tokens, if input were free."""
    list: TokenPrices | None
    """With a `price`: the list prices that cover the cost after tiers, discounts and credits."""
    parts: TokenParts
    """The parts that add up to `per_million_tokens`."""


class CallerFigures(Record):
    """The requests that ended in the window."""

    requests: Estimate
    """The requests that ended in the window. A retried request counts once."""
    served_share: Estimate
    """The share of requests that were answered in time, at any attempt."""
    attempts_per_request: Estimate
    """The mean attempts for each request. It is 1 if nobody retries."""
    mean_wait_s: Estimate
    """The mean time that an attempt spent in the queue."""
    time_per_token_s: Estimate | None
    """With a `model`: the mean time from one output token to the next."""
    input_tokens: Estimate
    """The input tokens served, cached ones included."""
    cached_tokens: Estimate
    """The cached part of `input_tokens`."""
    output_tokens: Estimate
    """The output tokens served."""
    cost: Estimate
    """These requests' share of the service's cost, by the work that they took."""
    revenue: Estimate | None
    """What these requests paid, if tokens have a price."""
    conversations: Estimate | None
    """For agents: the conversations that began."""
    broken_share: Estimate | None
    """For agents: the share of conversations that a failed request ended."""


class ReplicaFit(Record):
    """What one replica delivers in a pool, at the callers' mean mix."""

    status: str
    """`measured`, or `estimated` if the model has no timing on this hardware at this precision."""
    quantization: str
    """The precision of the weights."""
    kv_cache: str
    """The precision of the KV cache."""
    weights_gb: float
    """The memory that the weights take."""
    kv_tokens: float
    """The tokens that the KV cache has room for."""
    batch: float
    """The largest batch, for the caller that brings the most work."""
    batch_limit: str
    """What limits the batch: `kv_cache`, `max_time_per_token` or `max_batch`."""
    time_per_token_s: float
    """The time from one output token to the next, at the largest batch."""
    requests_per_s: float
    """The requests served a second, at full load."""
    output_tokens_per_s: float
    """The output tokens served a second, at full load."""


class TokenFigures(CallerFigures):
    """What a service's tokens cost, and how its callers fared."""

    break_even: TokenBreakEven | None
    """What a million tokens must cost to cover the service's share of the fleet's cost."""
    p50_time_to_first_token_s: Estimate | None
    """With a `model`: the median time from a served request's arrival to its first token. The batch tier counts only
    if it is the only tier.
    """
    p99_time_to_first_token_s: Estimate | None
    """With a `model`: the time within which 99% of served requests had their first token."""
    busy_share: Estimate
    """The work of served requests, as a share of what the ready replicas could have done."""
    wasted_share: Estimate
    """The share of that capacity that went on requests whose callers had given up."""
    callers: dict[str, CallerFigures]
    """Each caller's figures, by name. The service's own traffic is named `load` or `trace`."""
    replicas: dict[str, ReplicaFit]
    """With a `model`: what one replica delivers in each pool that can hold it."""


class TenantFinancials(Record):
    """What one tenant paid, and what it was worth. Its card-hours count a slice at the larger of compute and memory."""

    cost: Estimate
    """The tenant's share of each pool's cost, by the cards that it held or reserved."""
    margin: Estimate
    """The tenant's bill, less its `cost`."""
    paid_per_card_hour: Estimate
    """The tenant's bill, divided by the card-hours that it held."""
    discounts: Estimate
    """What discounts took off its bill, against paying the list price on demand."""
    credits: Estimate
    """The SLA credits that it got."""
    reserved_cards: Estimate
    """The cards that its customers had reserved when the window opened."""
    coverage: Estimate
    """The share of its card-hours that reservations covered."""
    unused_commitment: Estimate
    """What it paid for reserved cards that it did not use."""
    spot_share: Estimate
    """The share of its card-hours that it bought as spot."""
    volume_factor: Estimate
    """The work that it bought at these prices, as a multiple of the demand that you wrote."""
    customers: Estimate
    """The customers that it had when the window closed."""
    customers_lost: Estimate
    """The customers that left in the window."""


class FiguresDelivery(Record):
    """How well a tenant was served by its slices. Each is a share of its billed card-hours."""

    delivered_share: Estimate
    """The performance that the tenant got, as a share of what its profiles promised."""
    oversized_share: Estimate
    """The share of its billed card-hours that it paid for beyond its need."""
    undersized_share: Estimate
    """The share of its billed card-hours that it lost by buying less than its need."""


class TenantFigures(JobFigures, ServiceFigures, TenantFinancials, FiguresDelivery):
    """What one tenant got."""

    kind: str
    """The tenant's table in the scenario: `training`, `agents` or `inference`."""
    targets_met: bool | None
    """Whether all its targets hold on average, if it has any."""
    targets: dict[str, Target]
    """Each target, by the path of the figure that it limits, such as `p99_wait_s`."""
    tokens: TokenFigures | None
    """Only an inference service that counts tokens has these."""
    allocated: Estimate
    """The card-hours that the tenant held."""
    useful: Estimate
    """The card-hours that were not spent on starting, checkpoints or lost work."""
    goodput: Estimate
    """Useful card-hours, as a share of those allocated."""
    revenue: Estimate
    """The tenant's bill."""
    interruptions: Estimate
    """How often a failure or an eviction stopped one of its jobs or replicas."""
    waiting_hours: Causes
    """The total hours that its jobs or replicas waited, by cause."""


class TariffFigures(Record):
    """What was sold on one tariff."""

    card_hours: Estimate
    """The card-hours sold on this tariff. A slice counts by the larger of its compute and memory."""
    revenue: Estimate
    """What they earned, including payments for unused reservations."""
    discounts: Estimate
    """What the tariff took off the list price of that use."""


class Lifetime(Record):
    """Cash over the planning period, before tax and any subsidy. Demand, prices and the fleet go on changing after
    the window.
    """

    period_months: float
    """The length of the planning period."""
    npv: Estimate
    """The net present value at the cost of capital. It leaves out the price of hardware bought before the window."""
    irr: Estimate
    """The internal rate of return, as a nominal yearly rate: twelve times the monthly one. It is undefined if any
    run has no such rate.
    """
    payback_months: Estimate
    """The months until cash, undiscounted and before loans, stays above zero. Only the runs that pay back count."""
    payback_probability: Estimate
    """The share of runs in which the hardware pays back."""
    peak_funding: Estimate
    """The most money that the owners must have put in at any time, after loans."""
    covenant_breach_probability: Estimate | None
    """With `financing`: the share of runs in which some year's debt cover is below the covenant."""
    zero_npv_scale: Estimate
    """The multiple of today's list prices at which the NPV is zero, if demand stays as it is."""
    break_even_scale: Estimate
    """Like `zero_npv_scale`, but hardware bought before the window must also earn its remaining capital cost."""
    opening_price_per_card_hour: Estimate
    """The list price of a whole card when the window opens, at `break_even_scale`."""
    first_year_price_per_card_hour: Estimate
    """The mean list price of a whole card in the first year, at `break_even_scale`."""


class Figures(Totals):
    """All that a run measured."""

    pools: dict[str, PoolFigures]
    """Each pool's figures, by name."""
    tenants: dict[str, TenantFigures]
    """Each tenant's figures, by name."""
    tariffs: dict[str, TariffFigures]
    """What was sold on each tariff, by name. Work that has no tariff is under `list`."""
    worst_month_profit: Estimate
    """The profit in a run's worst billing month. A partial month counts only if there is no full one."""
    losing_month_share: Estimate
    """The share of those billing months that made a loss."""
    lifetime: Lifetime | None
    """The money of the whole planning period, if there is one."""
    demand_factor: Estimate
    """What forecast error and drift multiplied all demand by, on average over the window."""
    futures_met: Estimate | None
    """The share of runs in which every target holds. It is given with `run.futures`, and for the fleet that `size`
    finds.
    """


class TokenListPrices(Record):
    """The list prices of a million tokens, for the standard tier."""

    input: float
    """The price of input that is not cached."""
    cached: float
    """The price of cached input."""
    output: float
    """The price of output."""


class OutcomeAtPrice(Record):
    """The scenario's own replications, run again at other prices."""

    targets_met: bool | None
    """Whether every target holds on average, if there is any."""
    utilization: Estimate
    """Allocated card-hours, as a share of those owned."""
    profit: Estimate
    """The profit in the window."""
    npv: Estimate
    """The net present value, if any hardware is bought."""
    tenants: dict[str, TenantFigures]
    """Each tenant's figures, by name."""


class PriceToPublish(Record):
    """The list prices at `break_even.sustainable_scale`, and what follows from them."""

    reason: str | None
    """Why there is no price to publish. The other fields are then empty."""
    per_card_hour: dict[str, Estimate]
    """The list price of a whole card, by pool."""
    per_million_tokens: dict[str, TokenListPrices]
    """The list prices of a million tokens, by service."""
    is_set_by_service: bool
    """Whether a target sets the price: a lower one would cover the cost, but draw more work than the fleet can serve
    well.
    """
    outcome: OutcomeAtPrice | None
    """The result at those prices, where demand responds to them."""


class PricePoint(Record):
    """One point of a scan. It rests on a few replications, so it shows a shape and is no figure to quote."""

    scale: float
    """The multiple of today's list prices."""
    revenue: float
    """The revenue in the window."""
    cost: float
    """The cost in the window."""
    utilization: float
    """Allocated card-hours, as a share of those owned."""
    is_adequate: bool
    """Whether every target was met, with no growing queue."""


class PriceResponse(Record):
    """Profit against the level of list prices, once demand has answered it. Each scale is a factor on all of them."""

    covers_from_scale: float | None
    """The lowest multiple of today's list prices that covers the window's cost, if any from 0.1 to 20 does."""
    is_adequate_from: bool | None
    """Whether every target is met at that price, with no growing queue."""
    covers_to_scale: float | None
    """The multiple at which rising prices stop covering the cost. It is 20 if they never stop."""
    market_scale: float | None
    """The highest multiple at which no demand goes to competitors, if there is a market price."""
    best_scale: float
    """The multiple with the most profit, or the smallest loss."""
    best_profit: Estimate
    """The profit at `best_scale`."""
    is_adequate_at_best: bool | None
    """Whether every target is met at `best_scale`, with no growing queue."""
    points: list[PricePoint]
    """The prices that were scanned, from the lowest up. Each rests on a few runs, so do not quote them."""


class DiscountEffect(Record):
    """The scenario against the same runs with all sold on demand at list, but for existing contracts."""

    given_away: Estimate
    """The revenue given up on demand that would have come anyway."""
    won_or_kept: Estimate
    """The revenue from demand that the discounts won or kept."""
    retained_share: Estimate
    """The share of use, valued at list prices, that would be lost without the discounts."""
    profit_gain: Estimate
    """The profit with the discounts, less the profit without them."""
    profit_p05_gain: float | None
    """What the discounts add to the profit of a bad run, its 5th percentile."""


class RangeSources(Record):
    """The shares of the variance of the logarithm of the break-even. They add up to 1."""

    forecast_share: float
    """The share of the variance that comes from forecast error and drift."""
    chance_share: float
    """The share that comes from chance within the window, such as arrivals, busy spells and failures."""


class MonthFigures(Record):
    """One billing month of the whole fleet."""

    month: int
    """The month's number, from 1."""
    hours: float
    """The month's length: 730 hours, unless it is the last."""
    revenue: Estimate
    """Revenue after discounts. An upfront payment is spread over its term."""
    discounts: Estimate
    """What discounts took off the list price."""
    credits: Estimate
    """The SLA credits given back."""
    cost: FiguresCost
    """The month's cost, line by line."""
    profit: Estimate
    """Revenue less cost, before any subsidy."""
    loss_probability: Estimate
    """The share of runs in which this month made a loss."""


class PeriodStatement(Record):
    """One year or one month of the planning period, before tax and any subsidy."""

    from_: str
    """The period's first day. Months last 730 hours, so they slip against the calendar."""
    months: float
    """The period's length. Only the last may be short."""
    revenue: Estimate
    """Revenue after discounts and credits. An upfront payment is spread over its term."""
    running_cost: Estimate
    """Every cost except capital."""
    ebitda: Estimate
    """Revenue less the running cost."""
    depreciation: float
    """Straight-line depreciation, and what is written off when nodes are sold early."""
    interest: float
    """The interest on loans."""
    capex: float
    """What was paid for the nodes delivered."""
    resale: float
    """What retired nodes sold for."""
    borrowed: float
    """The part of the capex that loans paid."""
    debt_service: float
    """Interest and repayments together."""
    debt_cover: Estimate
    """EBITDA divided by the debt service, if there is any."""
    cash_flow: Estimate
    """All the money that came in, less all that went out, loans included."""
    cash: Estimate
    """The sum of all cash flow from the window's opening to the period's end."""
    nodes: int
    """The nodes owned at the period's end, spares included."""
    cards: float
    """The mean number of cards owned."""
    utilization: Estimate
    """Allocated card-hours, as a share of those owned."""
    demand_cards: Estimate
    """The mean demand, in cards at speed 1."""
    capacity_cards: float
    """What the owned cards could do, in cards at speed 1."""
    targets_met: bool | None
    """Whether every target holds in that year, if there is any target."""


class CustomerFigures(Record):
    """One customer in the window, together with any that replaced it."""

    tenant: str
    """The name of the customer's tenant."""
    customer: int
    """The customer's rank in its tenant, where 1 is the largest."""
    name: str | None
    """The customer's name in the trace, if it has one."""
    demand_share: float
    """Its share of its tenant's demand."""
    reserved_cards: float
    """The cards that it reserved."""
    card_hours: Estimate
    """The card-hours that it held. A slice counts by the larger of its compute and memory."""
    bill: Estimate
    """What it paid. All the bills add up to the revenue."""
    discounts: Estimate
    """What discounts took off its bill."""
    coverage: Estimate
    """The share of its card-hours that its reservation covered."""
    unused_commitment: Estimate
    """What it paid for reserved cards that it did not use."""
    availability: Estimate
    """For a customer of an inference service: its availability over the whole window."""
    breach_share: Estimate
    """The share of its months that earned an SLA credit."""
    credits: Estimate
    """The SLA credits that it got."""


class SliceFit(Record):
    """One size of a tenant's work in one pool, if it states a need or writes checkpoints."""

    tenant: str
    """The tenant's name."""
    pool: str
    """The pool's name."""
    profile: str
    """The profile that the work gets."""
    count: int
    """The number of slices that it holds."""
    needed_share: float
    """The share of a card that one slice needs: the larger of compute and memory."""
    billed_share: float
    """The share of a card that one slice is billed for."""
    speed: float
    """How fast the work runs on that profile, where 1 is full speed."""
    checkpoint_every_s: float | None
    """The running time between its checkpoints, if it writes any."""


class DemandForecast(Record):
    """The demand that is expected to follow a record, and how far it may be wrong."""

    days: int
    """The whole days of the trace that the forecast rests on."""
    level: float
    """The demand at the trace's end, as a multiple of its mean."""
    level_error: float
    """The standard deviation of `level`, as a share of it."""
    drift_per_week: float
    """The standard deviation of a week's change in the logarithm of demand."""
    drift_error: float
    """The standard deviation of `drift_per_week`, as a share of it."""
    trend_per_week: float
    """The expected change in the logarithm of demand in a week. It lasts as long as the trace did."""
    trend_error_per_week: float
    """The standard deviation of `trend_per_week`."""


class TraceUse(Record):
    """What became of a trace's rows. Each is used, or set aside under one reason."""

    path: str
    """The trace's path, as you wrote it."""
    rows_used: int
    """The rows that were replayed, billed or resampled."""
    rows_set_aside: dict[str, int]
    """The number of other rows, by the reason for which they were set aside."""
    scale: float | None
    """What its demand was multiplied by, if not 1."""
    pace: float | None
    """How many times as fast it was played, if not 1."""
    resample: str | None
    """`days` or `weeks`, if it was resampled."""
    forecast: DemandForecast | None
    """What a resampled trace says about the demand that follows it."""


class OriginsInput(Record):
    """One table of a scenario, and what its values rest on."""

    key: str
    """The input's dotted key, such as `pools.main.cost`."""
    origin: Literal["measured", "fitted", "assumed"]
    """`measured`, `fitted` or `assumed`, as its `origin` key says. By default a trace is measured, a model timed on
    this hardware is fitted, and the rest is assumed.
    """
    trace: TraceUse | None
    """The trace that it reads, if any."""


class RunResult(Figures):
    """What a card-hour must cost in one scenario, and why. It serializes as `cardhour run --json` prints it."""

    format: int
    """The version of the result format."""
    version: str
    """The release of cardhour."""
    targets_met: bool | None
    """Whether every target holds on average, and in the share of runs that `run.futures` asks for. It is `None` if
    there is no target.
    """
    price_to_publish: PriceToPublish | None
    """The list prices to publish. Where demand responds to prices, it is given only beside `price_response`."""
    price_response: PriceResponse | None
    """How profit moves with list prices, where demand responds to them. Only `run` gives this and the fields down to
    `customers`, but a study gives this one if it names `break_even.sustainable_scale` or
    `break_even.equilibrium_scale`.
    """
    discount_effect: DiscountEffect | None
    """What the discounts gained or lost, against the same runs with everything sold at list prices."""
    range_sources: RangeSources | None
    """Why the break-even differs from run to run. It needs 20 runs."""
    months: list[MonthFigures]
    """The profit and loss of each billing month in the window."""
    years: list[PeriodStatement]
    """The statements of each year of the planning period, if there is one."""
    customers: list[CustomerFigures]
    """Each customer's use and bill, where there are tariffs or a tenant has several customers."""
    fits: list[SliceFit]
    """How work fits its profile in each pool, where it states a `need` or writes checkpoints."""
    assumed_behaviour: dict[str, Any]
    """The inputs on how customers and competitors behave, by dotted key. All are assumptions."""
    inputs: list[OriginsInput]
    """Which inputs were measured, fitted or assumed, and what became of each trace's rows."""
    warnings: list[Caution]
    """The most serious first."""
    scenario: dict[str, Any]
    """With the warm-up and the number of replications as they were run."""


class Variant(Record):
    """One side of a comparison."""

    name: str
    """The name of the variant's scenario."""
    set: dict[str, Any]
    """At equal service: the fleet that the variant got. In JSON, an object by dotted key."""
    differences: dict[str, Difference]
    """The variant less the base, for each figure, by its path. It is empty for the base."""
    result: RunResult | None
    """The variant's run. It is `None` if no fleet meets its targets."""


class Comparison(Record):
    """Variants set against the first. It serializes as `cardhour compare --json` prints it."""

    format: int
    """The version of the result format."""
    version: str
    """The release of cardhour."""
    equal_service: bool
    """Whether each variant first got the cheapest fleet that meets its targets."""
    show: list[str]
    """The paths of the figures that the report shows."""
    variants: list[Variant]
    """The base, and then each variant."""
    warnings: list[Caution]
    """About the comparison. Each result has its own."""


class ColumnRead(Record):
    heading: str
    """The column's heading in the file."""
    role: str
    """What the column was taken to hold, such as `duration`."""
    unit: str | None
    """The unit of a column of times or rates."""


class ColumnsRead(Record):
    """How a table's columns were taken."""

    format: str
    """The kind of file that it was read as."""
    columns: list[ColumnRead]
    """The columns that were used."""
    unused_columns: list[str]
    """The headings of the other columns."""


class TableSummary(ColumnsRead):
    """A table's columns, the time that it covers, and what its rows add up to."""

    from_: str | None
    """The trace's first moment, if it has dates."""
    to: str | None
    """The trace's last moment, if it has dates."""
    span_s: float
    """The time that the trace covers."""
    totals: dict[str, float]
    """Totals such as jobs and card-hours, by name."""


class FitSource(Record):
    file: str
    """The trace's path."""
    sha256: str
    """The trace's SHA-256 hash."""
    rows: int
    """The rows that were used."""
    set_aside: dict[str, int]
    """The number of other rows, by the reason for which they were set aside."""
    understood: TableSummary
    """How the trace was read."""


class Check(Record):
    """One figure, in the data and in runs of the fit that are as long."""

    data: float
    """The figure in the trace."""
    fit: float
    """The figure in runs of the fit."""
    p05: float
    """The 5th percentile of those runs."""
    p95: float
    """The 95th percentile of those runs."""
    ratio: float | None
    """`fit` divided by `data`, unless `data` is zero."""
    tolerance: dict[str, Any] | None
    """The error allowed, as a `share` of the trace's figure or as a `factor`."""
    holds: bool | None
    """Whether the fit is within that tolerance."""


class Fleet(Record):
    nodes: int
    """The number of nodes."""
    cards_per_node: int
    """The cards in each node."""
    given: bool
    """Whether you gave the nodes. If not, they were worked out from the trace."""


class CardFit(Record):
    fitted: dict[str, Any]
    """The fitted keys for this type of card."""
    checks: dict[str, Check]
    """The fit against the trace, by figure."""
    fleet: Fleet | None
    """The fleet on which waits were compared."""


class FitResult(FitSource):
    """A fitted table with its checks. It serializes as `cardhour fit --json` prints it."""

    format: int
    version: str
    kind: Literal["jobs", "load", "outages"]
    """What was fitted: `jobs`, `load` or `outages`."""
    span_s: float
    """The time that the trace covers."""
    table_: str
    """The fitted keys as TOML text, with comments."""
    fitted: dict[str, Any]
    """The same keys as an object. With several types of card, they are the busiest type's."""
    holds: bool | None
    """Whether every check is within its tolerance."""
    checks: dict[str, Check]
    """The fit against the trace, by figure."""
    cards: dict[str, CardFit]
    """For jobs on several types of card: each type's own fit. `checks` then has only the totals."""
    replications: int
    """The number of runs that the checks rest on."""
    fleet: Fleet | None
    """The fleet on which waits, or nodes down, were compared."""
    warnings: list[Caution]
    scenario: dict[str, Any]
    """A whole scenario around the table, so that `cardhour run` takes a saved result."""


class FiguresCostAmounts(Record):
    """Money in the window."""

    total: float
    """The sum of the other lines."""
    capital: float
    """The payments that repay the hardware, with its cost of capital."""
    energy: float
    """Electricity, including the building's share."""
    space: float
    """Hosting for the nodes."""
    support: float
    """The nodes' upkeep, and all the costs in `[support]`."""
    rent: float
    """The rent of rented cards."""
    overhead: float
    """Costs that belong to no node."""


class RecoveringRate(Record):
    """List prices of a whole card that would have recovered a sum, after discounts and minimums, had use stayed the
    same. For pools with different prices they are means, by what each sold. They are `None` if nothing was
    billed.
    """

    paying_card_hours: float
    """The paid use, in card-hours at the list price. An hour at half price counts as half."""
    free_card_hours: float
    """The card-hours of free use that other funds pay for. The rate is spread over these too."""
    break_even_per_card_hour: float | None
    """The cost, divided by the paying and the free card-hours together."""
    to_recover: float
    """The cost, less the subsidy and the carried balance, raised to earn the target margin. It is never negative."""
    from_other_funds: float
    """The part of `to_recover` that falls on free use."""
    asking_per_card_hour: float | None
    """The rate: `to_recover`, divided by the paying and the free card-hours together."""
    asking_scale: float | None
    """The multiple of today's list prices that would bring in the sum to recover."""


class AccountBill(Record):
    """What one account used and owes."""

    tenant: str
    """The tenant whose trace has the account."""
    account: str
    """The account's name in the trace, or the tenant's name if the trace has none."""
    jobs: int
    """The jobs that ran or were billed in the period."""
    card_hours: float
    """The card-hours held. A slice counts by the larger of its compute and memory."""
    discounts: float | None
    """What discounts took off its bill."""
    bill: float | None
    """The account's bill, not rounded to cents. It is `None` if there is no list price."""
    share: float | None
    """Its share of all the bills."""
    bill_at_asking_rate: float | None
    """What it would have paid at the rate that recovers the cost."""


class BilledPeriod(Record):
    """The books of a window or a month. Revenue, and what follows from it, is `None` where there is no list price."""

    from_: str
    """When the period begins, such as `2027-01-04T00:00:00`."""
    hours: float
    """The length of the period."""
    jobs: int
    """The jobs that ran or were billed in the period. A job that spans two months counts in both."""
    card_hours: float
    """The card-hours held. A slice counts by the larger of its compute and memory."""
    utilization: float
    """The compute that was held, as a share of that owned."""
    revenue: float | None
    """The sum of the accounts' bills."""
    discounts: float | None
    """What discounts took off the list price."""
    cost: FiguresCostAmounts
    """The whole fleet's cost, at the scenario's rates."""
    subsidy: float
    """Money from outside. It lowers the sum to recover, and is not revenue."""
    other_funds: float
    """The value of free use at the list price, where other funds pay for it."""
    carried_balance: float
    """The period's part of `business.carried_balance`. Negative for a deficit."""
    profit: float | None
    """Revenue less cost."""
    surplus: float | None
    """The profit, plus the subsidy and the other funds."""
    rate: RecoveringRate
    """The price at which the bills would have met the cost."""
    accounts: list[AccountBill]
    """Each account, with the largest bill first."""


class Invoice(BilledPeriod):
    """A scenario's traces, billed as they ran. It serializes as `cardhour bill --json` prints it."""

    format: int
    """The version of the result format."""
    version: str
    """The release of cardhour."""
    closing_balance: float | None
    """The balance to carry forward: the carried balance plus the window's `surplus`."""
    months: list[BilledPeriod]
    """Each billing month of 730 hours. The last may be partial, and a window of up to 31 days is one month."""
    inputs: list[OriginsInput]
    """Which inputs were measured, fitted or assumed, and what became of each trace's rows."""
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
    """The number of experts."""
    per_token: int
    """How many of them one token uses."""


class SlidingWindow(Record):
    """The part of the KV cache that forgets old tokens."""

    tokens: int
    """How many tokens those layers keep."""
    kv_values_per_token: float
    """Those layers' part of the model's `kv_values_per_token`."""


class Timing(Record):
    """How fast one replica runs. With B requests in the batch, a step takes `step_ms` + `per_request_ms` x B +
    `per_root_request_ms` x sqrt(B) + `per_thousand_tokens_ms` for each thousand tokens in their contexts.
    """

    card: str
    """The card that was measured: a name from `cardhour cards`, or from this file's `cards`."""
    cards: int
    """The number of whole cards in the replica."""
    quantization: Literal["fp16", "fp8", "fp4"]
    """The precision of the weights."""
    kv_cache: Literal["fp16", "fp8", "fp4"] | None
    """The precision of the KV cache. Default: 'fp16'."""
    status: Literal["measured", "estimated"]
    """What the timing rests on. Default: 'estimated'."""
    date: str | None
    """When it was measured, or taken from its source."""
    source: str | None
    """Where the measurements come from."""
    kv_tokens: float | None
    """The tokens that the KV cache has room for. Default: worked out from the memory that the weights leave."""
    step_ms: float
    """The fixed time of each step."""
    per_request_ms: float
    """The time added to a step for each request in the batch."""
    per_root_request_ms: float
    """The time added to a step, times the square root of the batch."""
    per_thousand_tokens_ms: float
    """The time added to a step for each thousand tokens that the batch holds in the KV cache."""
    prefill_ms: float
    """The time to prefill each input token that is not cached."""
    largest_batch: int | None
    """The largest batch that was measured. A replica that runs a larger one gets a warning."""
    input_range: list[int] | None
    """The shortest and the longest input that was measured, in tokens."""


class Model(Record):
    """A language model that replicas can serve."""

    source: str | None
    """Where these figures come from."""
    billion_parameters: float
    """The model's parameters, in billions."""
    billion_active_parameters: float | None
    """For a mixture of experts: the parameters that one token uses, in billions. Default: all of them."""
    experts: Experts | None
    """For a mixture of experts: the routed experts in one layer."""
    layers: int | None
    """The number of layers. A model with no timing needs it. Default: that of a Llama of this size."""
    hidden_size: int | None
    """The width of a layer. Default: that of a Llama of this size."""
    attention_width: float | None
    """Query heads x head size, added over the layers that attend to every token. Default: `layers` x `hidden_size`."""
    kv_heads: int | None
    """The most cards over which the KV cache can be split. Further cards hold copies. Write 1 for a latent cache."""
    kv_values_per_token: float
    """The values that the KV cache holds for one token: 2 x layers x KV heads x head size."""
    sliding_window: SlidingWindow | None
    """The layers that keep only the latest tokens."""
    state_values_per_request: float | None
    """The values that layers of linear attention hold for a request of any length."""
    context_tokens: float | None
    """The longest request, input and output together. Default: no limit."""
    quantization: Literal["fp16", "fp8", "fp4"] | None
    """The usual precision of its weights. Default: that of its first timing, or else 'fp16'."""
    kv_cache: Literal["fp16", "fp8", "fp4"] | None
    """The usual precision of its KV cache. Default: that of its first timing, or else 'fp16'."""
    timings: list[Timing]
    """The model's measured speed on given hardware. `cardhour fit serving` writes these. On other hardware, speed is
    estimated.
    """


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
    """The mean number of its cards in service."""
    captive_cards: float
    """The load that can run in no other pool, in cards."""


class TenantOutline(Record):
    """One tenant of an `Outline`."""

    offered_cards: float
    """The tenant's mean load, in cards of compute."""
    offered_memory_cards: float
    """The tenant's mean load, in cards of memory."""
    jobs: float | None
    """The jobs expected in the window. It is `None` for an inference service."""


class Outline(Record):
    """A valid scenario's offered load and capacity. It serializes as `cardhour check --json` prints it.  Loads are
    means over the window, in cards, as if all work ran in the first pool that it may use.
    """

    format: int
    """The version of the result format."""
    version: str
    """The release of cardhour."""
    cards: float
    """The mean number of cards in service, in all pools."""
    offered_cards: float
    """The mean cards that tenants would hold if nothing were refused, counted by compute."""
    offered_memory_cards: float
    """The same load, counted by memory."""
    pools: dict[str, PoolOutline]
    """Each pool, by name."""
    tenants: dict[str, TenantOutline]
    """Each tenant, by name."""
    inputs: list[OriginsInput]
    """Which inputs were measured, fitted or assumed, and what became of each trace's rows."""
    understood: dict[str, TableSummary]
    """How each trace was read, by the key of the table that names it."""
    warnings: list[Caution]
    """The warnings that need no simulation."""
    scenario: dict[str, Any]


class InputFile(Record):
    """A file that was read."""

    path: str
    """The file's path, as you gave it."""
    sha256: str | None
    """The file's SHA-256 hash. A pipe has none."""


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
    """The compute placed so far, as a share of the fleet's."""


class PolicyPacking(Record):
    """What one policy achieved."""

    allocation: Estimate
    """The compute placed by the end, as a share of the fleet's."""
    difference: Estimate
    """This policy's allocation less the first policy's, on the same tasks."""
    unplaced_share: Estimate
    """The share of the tasks offered that found no place."""
    curve: list[CurvePoint]
    """The allocation at even steps of offered load, up to the end."""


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
    """The number of runs, each with its own order of tasks."""
    seed: int
    """The seed of those orders."""
    nodes: int
    """The nodes in the fleet."""
    cards: int
    """The cards on all the nodes."""
    policy: str
    """The name of the first policy, with which the others are compared."""
    allocation: Estimate
    """The share of the fleet's compute that `policy` placed."""
    policies: dict[str, PolicyPacking]
    """Each policy's result, by name."""
    inputs: list[OriginsInput]
    """What the nodes and tasks rest on."""
    warnings: list[Caution]
    """What in the input bears on these figures."""


class Best(Record):
    """The winner of a search, run again on fresh seeds, since a winner is partly lucky."""

    set: dict[str, Any]
    """The changes to the scenario that give this result, as `--set` takes them. In JSON, an object by dotted key."""
    confirmed: bool
    """Whether it met the requirements again on fresh seeds."""
    result: RunResult
    """The run on fresh seeds."""


class PlannedOrder(Record):
    pool: str
    """The pool's name."""
    month: float
    """The months from the window's opening to the delivery or the retirement."""
    date: str
    """The date of the delivery or the retirement."""
    order_by: str | None
    """For a purchase: the last day on which to order it."""
    nodes: int
    """The nodes bought. It is negative for a retirement."""
    nodes_after: int
    """The nodes that the pool then owns."""
    cost: float
    """The purchase price, or the resale as a negative number."""


class Alternative(Record):
    npv: Estimate
    """The net present value."""
    gain_of_best: Difference | None
    """The best plan's NPV less this one's."""
    peak_funding: Estimate
    """The most money that the owners must have put in at any time."""
    years_missing_targets: list[int]
    """The years in which a target is missed, counted from 1."""


class ReactiveRule(Record):
    """On each of its dates, order enough for the whole fleet to be so busy on delivery."""

    pool: str
    """The pool that the rule buys for."""
    busy_share: float
    """How busy the rule aims to make the whole fleet on each delivery."""
    gain_over_best: Difference | None
    """The rule's NPV less the best fixed plan's."""
    nodes_bought: Estimate
    """The nodes that it buys over the planning period."""
    meets_targets: bool
    """Whether every target holds in every year."""


class PlanResult(Record):
    format: int
    version: str
    best: Best
    """The best plan. It is `confirmed` if every target holds in every year."""
    orders: list[PlannedOrder]
    """The purchases and retirements that the plan adds, by date."""
    doing_nothing: Alternative
    """The scenario as written, on the same seeds as `best`."""
    buying_now: Alternative | None
    """The plan's nodes, all delivered on the first date. It is `None` if that is the best plan, or breaks a limit."""
    cannot_buy_now: str | None
    """The limit that buying them all at once would break."""
    rule: ReactiveRule | None
    """A rule that orders nodes as demand turns out. It is given if demand is uncertain and there are several dates
    to buy on.
    """
    fleets_tried: int
    """The number of fleets that the search ran, each for one stage of the planning period."""
    warnings: list[Caution]
    scenario: dict[str, Any]
    """With the best plan in it, so that `cardhour run` can take the saved result."""


class RateCardRow(Record):
    """The prices on one tariff, in one window or above one volume."""

    tariff: str
    """The tariff's name, or `list`."""
    applies: str
    """When the row applies, such as `mon-fri 22:00 to 06:00`. It is empty if the row always applies."""
    discount: float
    """The share taken off the list price."""
    prices: dict[str, float]
    """The price of an hour, or of a million tokens, by product: such as `h100`, `a100 3g.40gb` or `api output`."""


class SettingPoint(Record):
    """The best rate card, with one price or discount moved."""

    value: float
    """The price or the discount."""
    gain: Difference
    """The gain over the best rate card, measured on a few runs."""
    is_adequate: bool
    """Whether every target and requirement is met."""


class PriceSetting(Record):
    """One price or discount of the best rate card."""

    key: str
    """The dotted key of the price or the discount."""
    is_discount: bool
    """Whether the values are discounts, and not prices."""
    today: float
    """Its value in the scenario."""
    best: float
    """Its value on the best rate card."""
    safe_from: float
    """The lowest that it can go, on its own, before a target is missed or 1% of the revenue is lost."""
    safe_to: float
    """The highest that it can go, by the same test."""
    points: list[SettingPoint]
    """The values that were tried with the rest of the best rate card, from the lowest up."""


class TariffGain(Record):
    """The best rate card, against the same with one tariff's discounts at zero."""

    gain: Difference
    """The gain over the same rate card without this tariff's discounts."""
    is_adequate_without: bool
    """Whether every target and requirement is met without those discounts."""


class ElasticityCheck(Record):
    """The advice, if every tenant's elasticity is wrong by one factor."""

    factor: float
    """What each elasticity was multiplied by."""
    gain: Difference
    """What the best rate card then gains over today's."""
    is_adequate: bool
    """Whether the best rate card still meets every target and requirement."""
    survives: bool
    """Whether the advice holds: it meets them, and either today's rate card misses a target or earns no more, beyond
    noise.
    """


class PriceResult(Record):
    """The best rate card, and how firm that advice is. It serializes as `cardhour price --json` prints it."""

    format: int
    """The version of the result format."""
    version: str
    """The release of cardhour."""
    objective: str
    """The figure that was maximized: `lifetime.npv`, or `profit` if no hardware is bought. Every `gain` is a change
    in it.
    """
    best: Best | None
    """The rate card that earns most and meets every target, if any that was tried does."""
    current: RunResult
    """A run of today's rate card, on the same seeds as `best`."""
    gain: Difference | None
    """What the best rate card gains over today's."""
    rate_card: list[RateCardRow]
    """The best rate card as a customer would see it, with the list prices first."""
    settings: list[PriceSetting]
    """Each price and discount that the search could move."""
    tariffs: dict[str, TariffGain]
    """What each tariff's discounts add, by name."""
    elasticities: list[ElasticityCheck]
    """The best rate card against today's again, with smaller and larger elasticities."""
    cards_tried: int
    """How many rate cards were run."""
    warnings: list[Caution]
    """About the search. Each result has its own."""


class FloorParts(Record):
    """The means of what adds up to the floor, for each card-hour of the contract."""

    displaced_work: float
    """What remaining customers would have paid for the work that no longer fits."""
    lost_customers: float
    """What customers who leave over worse service would have paid."""
    energy: float
    """The added cost of energy."""
    sla_credits: float
    """The added SLA credits, to other customers and to this one."""
    new_nodes: float
    """The capital cost of new nodes during the term."""
    other_costs: float
    """The added rent, space and support."""


class ServiceReading(Record):
    """One figure of one tenant's service."""

    tenant: str
    """The tenant's name."""
    figure: str
    """The key of the figure among the tenant's, such as `refused_share`."""
    value: float | None
    """The figure's mean. It is `None` if the tenant had no demand."""
    limit: float | None
    """The tenant's target for the figure, if it has one."""
    is_met: bool | None
    """Whether that target is met."""


class Way(Record):
    """One way to serve the contract. Money is discounted to the window's opening."""

    floor_per_card_hour: Estimate
    """The floor: the price at which the contract neither gains nor loses."""
    floor_parts: FloorParts
    """The parts of the floor, for each card-hour."""
    measured_with_cards: int | None
    """If the contract is too small to measure: the size of the larger one whose effects were scaled down."""
    gain: Difference
    """What the contract gains at its price, discounted."""
    displaced_share: float
    """The share of its card-hours that other tenants would otherwise have held."""
    new_nodes: int
    """The nodes bought for it."""
    new_nodes_pool: str | None
    """The pool that they join."""
    floor_if_idle_after: float | None
    """The floor if the new nodes are worth only their residual value after the term."""
    keeps_targets: bool
    """Whether every target is met, or is missed by about as much as it would be anyway."""
    service: list[ServiceReading]
    """Each tenant's service level during the term. The contract's own comes last."""
    set: dict[str, Any]
    """The changes that add the contract to the scenario, as `--set` takes them. In JSON, an object by dotted key."""


class QuoteResult(Way):
    format: int
    version: str
    contract: dict[str, Any]
    """The contract that was offered."""
    pool: str
    """The pool that would supply its cards."""
    from_: str
    """The first day of the term."""
    decision: Literal["accept", "accept_with_new_nodes", "refuse"]
    """`accept`, `accept_with_new_nodes` or `refuse`."""
    fits_fleet: bool
    """Whether the pool has the cards. If not, the top-level figures are those of buying nodes."""
    with_new_nodes: Way | None
    """The outcome with nodes bought for the contract, if it would displace much work or break a target."""
    cannot_buy: str | None
    """Why nodes cannot be bought for it, if they would be wanted."""
    service_without: list[ServiceReading]
    """Each tenant's service level during the term, without the contract."""
    inputs: list[OriginsInput]
    """Which inputs were measured, fitted or assumed."""
    warnings: list[Caution]
    scenario: dict[str, Any]


class Forecast(Record):
    """What the replications expected of a figure, in a period of the real one's length."""

    mean: float
    """The mean of the runs."""
    p05: float
    """The 5th percentile of the runs."""
    p95: float
    """The 95th percentile of the runs."""
    difference: float
    """The real figure less the mean."""
    is_within: bool
    """Whether the real figure lies from `p05` to `p95`."""


class Outturn(Record):
    """One real figure beside its forecast."""

    actual: float
    """What really happened."""
    forecast: Forecast | None
    """The forecast. For money, it is `None` if the scenario has no list price."""


class Miss(Record):
    """The real profit less the forecast's mean. Each part is positive where it raised the profit."""

    total: float
    """The sum of the three parts."""
    volume: float
    """The card-hours beyond the forecast, valued at the forecast's revenue for each."""
    price: float
    """The rest of the change in revenue: other prices, discounts and credits, or another mix of them."""
    cost: float
    """The forecast's cost less the real one."""


class Variance(Record):
    """A real period against its forecast. `cardhour run --actual` prints it under `actual`."""

    name: str
    """The real period's `name`, or else that of its file."""
    hours: float
    """The length of the real period."""
    basis: dict[str, Any]
    """What it is compared with. Its `kind` is the whole `window`, all full `months`, or one `month`."""
    scale: float
    """What the forecast was multiplied by to match the real period's length."""
    card_hours: Outturn
    """The card-hours held."""
    revenue: Outturn
    """Revenue after discounts and credits."""
    cost: Outturn
    """The total cost."""
    profit: Outturn
    """Revenue less cost, before any subsidy."""
    cost_origin: Literal["measured", "fitted", "assumed"]
    """Where the real cost came from. It is `assumed` for a bill, which takes its cost from a scenario."""
    miss: Miss | None
    """The real profit less the forecast's, split by cause. It is `None` if the scenario has no list price."""


class RunOutput(RunResult):
    actual: Variance | None


class Errors(Record):
    """In throughput, as shares of what was measured."""

    rows: int
    """The number of rows."""
    median_error: float
    """The median error in throughput, as a share."""
    worst_error: float
    """The largest error in throughput, as a share."""


class Prediction(Record):
    """One row, measured and predicted."""

    input_tokens: float
    """The input tokens in a request."""
    output_tokens: float
    """The output tokens in a request."""
    concurrency: float
    """The requests in flight."""
    batch: float
    """The concurrency, or the requests that the KV cache has room for if those are fewer."""
    measured_output_per_s: float
    """The measured output tokens a second."""
    predicted_output_per_s: float
    """The predicted output tokens a second."""
    error: float
    """The prediction's error, as a share of the measurement."""
    left_out: bool
    """Whether it was predicted by a fit that had not seen it."""


class ServingFit(Record):
    """A fitted timing with its errors. It serializes as `cardhour fit serving --json` prints it."""

    format: int
    version: str
    files: list[InputFile]
    """The benchmarks that were read."""
    model: str
    """The model's name."""
    timing: Timing
    """The fitted timing. Its `card` is empty, and its `cards` 0, if they are not known."""
    kv_tokens: float | None
    """The tokens that the KV cache has room for."""
    kv_tokens_basis: Literal["stated", "saturation", "memory", "most_held", "unknown"]
    """How that room was found."""
    rows_read: int
    """The rows read from the benchmarks."""
    fitted: Errors
    """The error on the rows that were fitted, after repeated rows were merged."""
    left_out: Errors
    """The error on rows that the fit did not see."""
    method: Literal["cross_validation", "holdout"]
    """How rows were left out: `cross_validation` for each in turn, or `holdout` for those that you chose."""
    rows: list[Prediction]
    """Each row, beside its prediction."""
    toml: str
    """The `[models.NAME]` table, as text for a scenario."""
    warnings: list[Caution]


class Shard(Record):
    """One of several machines' shares of a study, written `3/16`."""

    number: int
    """This shard's number, from 1."""
    of: int
    """The number of shards."""


class ShardResult(Record):
    """What a shard did. It serializes as `cardhour study --shard --json` prints it."""

    format: int
    version: str
    shard: Shard
    """Which shard this is."""
    pieces: int
    """The simulations in the whole study. Points that differ only in money share one."""
    pieces_saved: int
    """The simulations that this shard saved."""


class Safety(Record):
    """The sized fleet, less the cheapest one that meets the targets in the mean. Both meet the same futures."""

    nodes: int
    """The nodes added."""
    cost: Estimate
    """The cost added in the window."""
    per_card_hour: Estimate
    """The rise in the break-even."""
    set_without: dict[str, Any]
    """The fleet that meets the targets only on average. In JSON, an object by dotted key."""
    futures_met_without: Estimate
    """The share of runs in which that fleet meets every target."""


class IdleSplit(Record):
    """Card-hours that add up to `capacity.idle`."""

    headroom: Estimate
    """The card-hours that stay idle on the smallest fleet that meets the targets."""
    surplus: Estimate
    """The other idle card-hours."""


class Saving(Record):
    """What one step saves, at equal service."""

    nodes: int
    """The nodes saved."""
    cost: Estimate
    """The money saved in the window."""
    per_card_hour: float | None
    """That money, divided by the card-hours that the fleet as written sells."""


class Savings(Record):
    """Causes are removed in the order of these fields, and the fleet is sized again after each, so the savings add
    up. One is `None` if no fleet met the targets at its step or the one before.
    """

    idle: Saving | None
    """The saving from keeping only the nodes that the targets need. It is negative if the fleet is too small."""
    spare: Saving | None
    """The saving from holding no spares."""
    down: Saving | None
    """The saving if nodes never failed and needed no maintenance."""
    stranded: Saving | None
    """The saving if any free capacity could serve any job."""


class SizeTrial(Record):
    """One fleet that the search ran."""

    set: dict[str, Any]
    """The fleet's nodes and spares, as `--set` takes them. In JSON, an object by dotted key."""
    nodes: int
    """The nodes owned, in all pools."""
    is_adequate: bool
    """Whether it met every target with no growing queue."""
    replications: int
    """The runs that it had. A fleet that clearly misses a target is dropped after its first few."""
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
    """What `run.futures` adds to the fleet that meets the targets only on average."""
    current: RunResult | None
    """A run of the fleet as written, unless it is too small to hold some job at all."""
    idle: IdleSplit | None
    """The idle card-hours of the fleet as written, split by whether the targets need them."""
    savings: Savings | None
    """What removing each cause of waste would really save. Each step comes on top of the last."""
    tried: list[SizeTrial]
    """Every fleet that the search ran, smallest first."""
    warnings: list[Caution]
    """About the search. Each result has its own."""


class Requirement(Record):
    """A limit on a figure, such as `tenants.chat.availability >= 99.9%`. True counts as 1."""

    figure: str
    """The figure's path."""
    comparison: str
    """How the figure is compared with the limit, such as `<=`."""
    limit: float
    """The limit, in the figure's unit."""


class Goal(Record):
    minimize: str | None
    """The figure that was minimized, if any."""
    maximize: str | None
    """The figure that was maximized, if any."""
    require: list[Requirement]
    """The conditions that the best point must meet."""


class Point(Record):
    """One variant of a study's scenario."""

    variant: str | None
    """The named variant that the point belongs to."""
    set: dict[str, Any]
    """The point's changes to the scenario, as `--set` takes them. In JSON, an object by dotted key."""
    meets_requirements: bool
    """Whether it meets the goal's requirements. It is true if there are none."""
    figures: dict[str, Estimate]
    """The shown figures, by path. A plain number becomes an estimate with no range, and true becomes 1."""
    difference_from_best: Difference | None
    """This point less the leading one, in the figure `ranked_by`."""
    error: str | None
    """Why the point has no result."""
    result: RunResult | None
    """The point's whole result."""


class SensitivityEnd(Record):
    """One end of a `Sensitivity`."""

    value: str
    """The value, as `--set` takes it."""
    is_adequate: bool
    """Whether every target is met there, with no growing queue."""
    differences: dict[str, Difference]
    """The change in each shown figure, by its path."""


class Sensitivity(Record):
    """One bar of a tornado chart."""

    key: str
    """The dotted key that was moved."""
    low: SensitivityEnd
    """The result at the key's first value."""
    high: SensitivityEnd
    """The result at its second value."""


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
    """Whether each point first got the cheapest fleet that meets its targets."""
    goal: Goal
    """What makes a point the best."""
    show: list[str]
    """The paths of the figures that the report shows."""
    best: Best | None
    """The best point that meets the requirements, if there is a goal and any does."""
    best_point: int | None
    """The index of the best point in `points`."""
    ranked_by: str | None
    """The figure in which points are compared with the leading one: the goal's, or else the first sum of money
    shown.
    """
    leading_point: int | None
    """The index of the best point. With no goal, it is the point that does best in `ranked_by` and meets its
    targets.
    """
    written_point: int | None
    """The index of the point that equals the scenario as written, if any does."""
    points: list[Point]
    """Every combination of the varied values, for each named variant."""
    sensitivity: list[Sensitivity]
    """The effect of each key that was moved on its own, largest first."""
    sensitivity_base: dict[str, Estimate]
    """The shown figures with no key moved."""
    warnings: list[Caution]
    """About the study. Each result has its own."""


class Usage(Record):
    """Successful requests and their tokens."""

    input_per_month: float
    """The input tokens, cached ones included."""
    cached_per_month: float
    """The input tokens that repeat an earlier prompt."""
    output_per_month: float
    """The output tokens."""
    requests_per_month: float
    """The requests."""
    batch_share: float
    """The share of requests that can wait a day."""
    peak_to_mean: float
    """The load in the busiest step, divided by the mean load."""
    step_s: float
    """The length of a step."""


class BuyCapacity(Record):
    """One server at full load."""

    model: str | None
    """The model that it serves."""
    card: str | None
    """Its type of card."""
    cards: float
    """Its number of cards."""
    output_tokens_per_s: float
    """Its throughput at full load."""
    output_tokens_per_s_range: list[float] | None
    """For an estimate: the range that would hold eight measurements in ten."""
    quantization: str | None
    """For a model: the precision of its weights."""
    kv_cache: str | None
    """The precision of its KV cache."""
    batch: float | None
    """The requests that it runs at once when full."""
    basis: Literal["stated", "measured", "estimated", "published", "assumed"]
    """What the throughput rests on: `stated`, `measured` or `estimated`."""
    capacity_per_month: float
    """The output tokens that it can make in 730 hours."""
    cost_per_million_output: float | None
    """Its rent on demand for each million output tokens, at full load."""
    mean_load: float
    """The mean load, in servers."""
    peak_load: float
    """The highest load, in servers, after the work that can wait has been moved."""


class Latency(Record):
    """How a server answers at the buyer's peak, cold starts aside."""

    peak_utilization: float
    """How busy a server is at the peak, not counting spares."""
    time_per_token_s: float
    """The time from one output token to the next."""
    p50_time_to_first_token_s: float | None
    """The median time to first token. It is `None` if the server is full, so that its queue has no bound."""
    p99_time_to_first_token_s: float | None
    """The 99th percentile of that time."""


class Candidate(Record):
    """One server that was tried, with the option that costs least on it."""

    name: str
    """Its cards and the precision of its weights, as in `2 x h100-80gb at fp8`."""
    output_tokens_per_s: float
    """Its throughput at full load."""
    basis: Literal["stated", "measured", "estimated", "published", "assumed"]
    """What that throughput rests on."""
    kind: str
    """The cheapest option on this server."""
    is_ruled_out: bool
    """Whether your needs rule out every option on it."""
    servers: float
    """The most servers that the option holds at once, spares included."""
    monthly: float
    """The monthly cost of that option."""
    latency: Latency
    """How fast it answers at the peak."""


class AlwaysOn(Record):
    """The whole servers that the mean load needs, and nothing but their hardware."""

    servers: float
    """The number of servers, at least one."""
    monthly: float | None
    """The servers' rent on demand."""
    reserved_monthly: float | None
    """The servers' rent if they are reserved."""
    owned_monthly: float | None
    """The servers' cost if they are owned."""
    utilization: float
    """The mean load, as a share of their capacity."""
    unserved_share: float
    """The share of the load that comes while they are full."""


class BusyHours(Record):
    """Only the hours of work, at full load."""

    hours: float
    """The server-hours of work."""
    monthly: float | None
    """The rent of the busy hours, on demand."""


class BuyBreakEven(Record):
    """Where one server's hardware costs as much as an API."""

    output_per_month: float
    """The output tokens a month at which the two cost the same."""
    utilization: float
    """How busy the server then is."""


class ApiCost(Record):
    """An API's bill, and when one server's hardware would cost no more."""

    monthly: float
    """The API's monthly cost, after discounts and with failed attempts."""
    break_even_output_per_month: float | None
    """The lowest volume at which one server's rent on demand is no more than that, if one server can make so much."""
    break_even_utilization: float | None
    """How busy that server then is."""
    break_even: dict[str, BuyBreakEven | None]
    """The same for each way of having an always-on server. It is `None` for one that can never pay."""


class Quote(Record):
    """One option, with everything that it costs."""

    name: str
    """The option's name on the screen."""
    kind: str
    """The kind of option, such as `reserved`."""
    method: str
    """How it was costed."""
    monthly: float
    """Its monthly cost, which is the sum of its `parts`."""
    hardware: float
    """The part of that for cards, with their power and space."""
    labour: float
    """The part for engineers' time."""
    server: str | None
    """For a model: the server that suits this option best, as in `2 x h100-80gb at fp8`."""
    latency: Latency | None
    """How fast that server answers at the peak. The daily batch on spot has none."""
    per_request: float
    """The cost of each successful request."""
    per_million_output: float
    """The cost of a million output tokens, with their input."""
    parts: dict[str, float]
    """The parts of the cost, by name."""
    ruled_out: list[str]
    """The reasons why you cannot use it. It is empty if you can."""
    servers: float | None
    """The most servers that it holds at once, spares included."""
    utilization: float | None
    """The servers' hours of work, as a share of the hours paid for."""
    delayed_share: float
    """The share of the load that waits for a server to start."""
    rest_to: str | None
    """The key of the option that takes the rest of the work, whose cost is in `parts`."""
    rest_share: float
    """The share of the work that goes to `rest_to`."""
    beats_apis_from: float | None
    """The lowest volume, in output tokens a month, at which it costs no more than the cheapest API. It is `None` if
    it never does.
    """


class Crossover(Record):
    """A volume at which another option becomes the cheapest."""

    output_per_month: float
    """The volume, in output tokens a month."""
    from_: str | None
    """The key of the cheapest option below that volume."""
    to: str | None
    """The key of the cheapest option above it."""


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
    """The volumes, from the lowest up."""
    monthly: dict[str, list[float]]
    """Each option's cost at those volumes, by its key."""


class Map(Record):
    """The cheapest option over a grid."""

    output_per_month: list[float]
    """The volume of each column."""
    peak_to_mean: list[float]
    """The height of the peak in each row."""
    cheapest: list[list[str | None]]
    """The key of the cheapest option, by row and then by column."""


class BuyInput(Record):
    """A figure that the comparison used."""

    value: Any
    """The value, as a file would give it."""
    basis: Literal["stated", "measured", "estimated", "published", "assumed"]
    """What it rests on: `stated`, `measured`, `estimated`, `published` or `assumed`."""
    date: str | None
    """When it was taken."""
    source: str | None
    """Where it comes from."""
    note: str | None
    """Anything else that bears on it."""


class Verdict(Record):
    """Every option's cost, and where the answer would change."""

    format: int
    """The version of this layout."""
    version: str
    """The version of the program."""
    name: str
    """The title of the report."""
    currency: str
    """The symbol shown before money."""
    cheapest: str | None
    """The key in `options` of the cheapest option that is not ruled out."""
    traffic: Usage
    """The month's tokens and requests."""
    server: BuyCapacity | None
    """What one server delivers, for the cheapest option that has servers."""
    servers: list[Candidate]
    """Each server that was tried and has a price, from the cheapest up."""
    always_on: AlwaysOn | None
    """Servers sized for the average load. This is not an option, since it has no room for a peak or a failure."""
    busy_hours: BusyHours | None
    """The least that rent on demand could cost, if you paid only for hours of work."""
    apis: dict[str, ApiCost]
    """Each API against one server, by name."""
    options: dict[str, Quote]
    """Every option that has a price, from the cheapest up. An API's key is `apis.NAME`."""
    not_priced: dict[str, str]
    """The options that have no price, each with the key that it lacks."""
    crossovers: list[Crossover]
    """Each volume at which the cheapest option changes, from the lowest up."""
    what_ifs: list[WhatIf]
    """The cheapest option under other assumptions."""
    curves: Curves
    """What each option costs over a wide range of volumes."""
    map: Map
    """The cheapest option at each volume and height of peak."""
    inputs: dict[str, BuyInput]
    """Each figure that was used, by its key in a file. The key of another card's price than `server`'s ends with `
    of CARD`.
    """
    scenario: Any
    """The file with its overrides and the built-in figures that it used: enough to repeat the comparison."""
    warnings: list[Caution]
    """Reasons to read it with care."""
