//! The best orders for one pool, given what each number of its nodes is worth in each stage. It is dynamic programming.

use std::collections::{BTreeMap, BTreeSet};

use super::orders::{Calendar, Order};
use super::stages::{Score, StageValue};

/// What is known of one stage, by the nodes of the pool. `None` for a number that is not allowed.
pub(super) type Curve = BTreeMap<u32, Option<StageValue>>;

/// A value between two known ones lies on the line through them, and has the worse service of the two. Past the last it
/// is taken to be level, which is too hopeful, so that the number is tried.
fn estimate(curve: &Curve, nodes: u32) -> Option<StageValue> {
    let below = curve.range(..=nodes).next_back();
    let above = curve.range(nodes..).next();
    let (&low, &before) = below.or(above)?;
    let (&high, &after) = above.or(below)?;
    let (before, after) = before.zip(after)?;
    let share = if high > low { f64::from(nodes - low) / f64::from(high - low) } else { 0.0 };
    Some(StageValue {
        trading_value: before.trading_value + share * (after.trading_value - before.trading_value),
        shortfall: before.shortfall.max(after.shortfall),
    })
}

/// The best way that has been found to reach one number of nodes.
#[derive(Clone, Default)]
struct Path {
    orders: Vec<Order>,
    trading_value: f64,
    shortfall: f64,
}

/// A path as the next stage opens.
struct Start<'a> {
    path: &'a Path,
    nodes: u32,
    hardware_value: f64,
    /// What retiring a node now would add to that, going by the oldest.
    value_of_retiring: f64,
}

/// `curves` are by stage. The pool is never bought up past `max_nodes`. Nothing, if no path is allowed.
pub(super) fn best_orders(calendar: &Calendar, pool: usize, curves: &[Curve], max_nodes: u32) -> Option<Vec<Order>> {
    let tried: BTreeSet<u32> = curves.iter().flat_map(Curve::keys).copied().collect();
    let value_of = |orders: &[Order]| calendar.hardware_value(pool, &calendar.holdings(pool, orders));
    let mut paths = vec![Path::default()];
    for (stage, curve) in calendar.stages.iter().zip(curves) {
        let time = stage.start;
        let order = |nodes: i64| Order { pool, time, nodes };
        let value_of_first = value_of(&[order(1)]) - value_of(&[]);
        let value_of_each_more = value_of(&[order(2)]) - value_of(&[order(1)]);
        let starts = paths.iter().map(|path| {
            let holdings = calendar.holdings(pool, &path.orders);
            let hardware_value = calendar.hardware_value(pool, &holdings);
            let value_of_retiring = value_of(&[&path.orders[..], &[order(-1)]].concat()) - hardware_value;
            Start { path, nodes: holdings.nodes_at(time) as u32, hardware_value, value_of_retiring }
        });
        let starts: Vec<Start<'_>> = starts.collect();
        let best_way_to = |nodes: u32| {
            let value = estimate(curve, nodes)?;
            let ways = starts.iter().filter_map(|start| {
                let change = i64::from(nodes) - i64::from(start.nodes);
                let of_change = match change {
                    0 => 0.0,
                    1.. if calendar.may_deliver(pool, time) && nodes <= max_nodes => {
                        value_of_first + (change - 1) as f64 * value_of_each_more
                    }
                    ..0 if calendar.may_retire(pool, time) => -change as f64 * start.value_of_retiring,
                    _ => return None,
                };
                let npv = start.path.trading_value + start.hardware_value + of_change;
                Some((Score { shortfall: start.path.shortfall, npv }, start.path, change))
            });
            // Of ways that are as good, the one with no order is the plainer.
            let (_, path, change) =
                ways.reduce(
                    |best, way| if way.0.beats(best.0) || (way.2 == 0 && !best.0.beats(way.0)) { way } else { best },
                )?;
            Some(Path {
                orders: path.orders.iter().copied().chain((change != 0).then(|| order(change))).collect(),
                trading_value: path.trading_value + value.trading_value,
                shortfall: path.shortfall + value.shortfall,
            })
        };
        let numbers: BTreeSet<u32> = tried.iter().copied().chain(starts.iter().map(|start| start.nodes)).collect();
        paths = numbers.into_iter().filter_map(best_way_to).collect();
    }
    let scored = paths.into_iter().map(|path| {
        (Score { shortfall: path.shortfall, npv: path.trading_value + value_of(&path.orders) }, path.orders)
    });
    let is_better = |new: &(Score, Vec<Order>), best: &(Score, Vec<Order>)| {
        new.0.beats(best.0) || (!best.0.beats(new.0) && new.1.len() < best.1.len())
    };
    scored.reduce(|best, new| if is_better(&new, &best) { new } else { best }).map(|(_, orders)| orders)
}
