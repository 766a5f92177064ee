use std::sync::atomic::{AtomicUsize, Ordering};

use proptest::prelude::*;
use rand::RngExt;

use super::candidate::NodeView;
use super::*;
use crate::engine::demand::Stream;
use crate::engine::fleet::{Allocation, Allocations, PoolState};
use crate::scenario::Scenario;
use crate::scenario::compiled::{GangRequest, Host, NodeKind, NodeRequest, SimInput, SliceProfile};
use crate::units::CARD;

/// A pool with one tenant for each profile and count, and their shapes.
fn pool_of(pool: &str, requests: &[(&str, u32)]) -> (Hardware, Vec<GangRequest>) {
    let tenant = |(index, (profile, count)): (usize, &(&str, u32))| {
        let host = if pool.contains("cpus") { format!(", cpus_per_slice = {}", 1 + 3 * index) } else { String::new() };
        format!(
            "training.t{index} = {{ arrivals = '1/h', duration = '1h', profile = {profile}, count = {count}{host} }}\n"
        )
    };
    let tenants: String = requests.iter().enumerate().map(tenant).collect();
    let scenario = Scenario::from_toml(&format!("format = 1\npools.main = {{ {pool} }}\n{tenants}")).unwrap();
    let mut input = SimInput::compile(&scenario).unwrap();
    (input.pools.remove(0).hardware, input.job_classes.iter().map(|job_class| job_class.pool_options[0].gang).collect())
}

const H100: &str = "card = 'h100-80gb', nodes = 3, cards_per_node = 4";
const MIG: [(&str, u32); 6] =
    [("'1g.10gb'", 1), ("'1g.20gb'", 1), ("'3g.40gb'", 2), ("'4g.40gb'", 1), ("'whole'", 2), ("'whole'", 5)];

/// Every kind of slicing.
fn pools() -> Vec<(Hardware, Vec<GangRequest>)> {
    let fractions = [
        ("{ compute = '10%', memory_gb = 30 }", 1),
        ("{ compute = '45%', memory_gb = 8 }", 1),
        ("{ compute = '70%', memory_gb = 50 }", 1),
        ("'whole'", 1),
    ];
    let fine = [("{ compute = '0.01%', memory_gb = 0.013 }", 1), ("{ compute = '0.37%', memory_gb = 0.1 }", 9)];
    let layout = "slicing = 'mig', layout = ['3g.40gb', '2g.20gb', '1g.10gb', '1g.10gb']";
    vec![
        pool_of(H100, &[("'whole'", 1), ("'whole'", 3), ("'whole'", 6)]),
        // More cards to a node than one word has bits.
        pool_of(
            "card = 'h100-80gb', nodes = 3, cards_per_node = 72, slicing = 'mig'",
            &[("'3g.40gb'", 1), ("'whole'", 3), ("'whole'", 66), ("'whole'", 80)],
        ),
        pool_of(&format!("{H100}, slicing = 'mig'"), &MIG),
        pool_of(&format!("{H100}, slicing = 'mig', recut = 'empty-cards'"), &MIG),
        pool_of(&format!("{H100}, slicing = 'mig', cpus_per_node = 80"), &MIG),
        pool_of(&format!("{H100}, {layout}"), &[("'1g.10gb'", 1), ("'3g.40gb'", 1)]),
        pool_of("card = 't4', nodes = 3, cards_per_node = 2, slicing = 'vgpu'", &[("'4C'", 1), ("'8C'", 1)]),
        pool_of(&format!("{H100}, slicing = 'fraction'"), &fractions),
        pool_of(&format!("{H100}, slicing = 'fraction'"), &[&fractions[..], &fine].concat()),
    ]
}

/// A step below 200 asks for a shape, and any other ends a job. Gives each answer, and checks it.
fn play(rule: &PlacementRule, hardware: &Hardware, gangs: &[GangRequest], steps: &[u8]) -> Vec<Allocations> {
    let mut pool = PoolState::new(hardware);
    let mut placer = Placer::new(rule, &pool, Stream::of_replication(1, 0).at(0));
    let mut answers = Vec::new();
    let mut running = Vec::<Allocations>::new();
    for step in steps.iter().map(|&step| usize::from(step)) {
        if step < 200 {
            let gang = &gangs[step % gangs.len()];
            let mut allocations = Allocations::new();
            let fits = pool.has_room(gang);
            assert_eq!(placer.place(&mut pool, gang, None, &mut allocations, 0), fits, "{gang:?}");
            running.push(allocations.clone());
            answers.push(allocations);
        } else if !running.is_empty() {
            running.swap_remove(step % running.len()).iter().for_each(|allocation| pool.give(allocation, 0));
        }
    }
    answers
}

#[test]
fn every_policy_places_whatever_fits() {
    for (hardware, gangs) in pools() {
        let built_in = Policy::ALL.iter().map(|&policy| PlacementRule::built_in(policy, &hardware));
        let rules: Vec<PlacementRule> =
            built_in.chain([PlacementRule::for_packing(Policy::LeastWaste, &hardware)]).collect();
        proptest!(crate::seeded_cases(12), |(steps in prop::collection::vec(any::<u8>(), 1..200))| {
            for rule in &rules {
                play(rule, &hardware, &gangs, &steps);
            }
        });
    }
}

/// Hides the node from a policy that is made to search by node.
struct WithoutNode(PlacementRule);

impl Placement for WithoutNode {
    fn cost(&self, candidate: &Candidate<'_>) -> f64 {
        self.0.policy.as_ref().unwrap().cost(&Candidate { node: None, ..*candidate })
    }
}

#[test]
fn the_searches_by_class_and_by_node_agree() {
    for (hardware, gangs) in pools().into_iter().filter(|(hardware, _)| !hardware.has_host_limits) {
        for policy in [Policy::FirstFit, Policy::BestFit, Policy::Spread, Policy::LeastWaste] {
            let by_class = PlacementRule::built_in(policy, &hardware);
            let by_node = PlacementRule {
                reads_whole_node: true,
                ..PlacementRule::custom(Arc::new(WithoutNode(by_class.clone())))
            };
            proptest!(crate::seeded_cases(12), |(steps in prop::collection::vec(any::<u8>(), 1..200))| {
                let answers = |rule| play(rule, &hardware, &gangs, &steps);
                prop_assert_eq!(answers(&by_class), answers(&by_node));
            });
        }
    }
}

#[test]
fn the_index_finds_the_allowed_node_that_a_scan_finds() {
    for (mut hardware, gangs) in pools().into_iter().filter(|(hardware, _)| !hardware.has_host_limits) {
        hardware.nodes = 11;
        for policy in [Policy::FirstFit, Policy::BestFit, Policy::Spread, Policy::LeastWaste] {
            let rule = PlacementRule::built_in(policy, &hardware);
            let policy = rule.policy.as_deref().unwrap();
            let mut random = Stream::of_replication(1, 0).at(0);
            let mut pool = PoolState::new(&hardware);
            let mut placer = Placer::new(&rule, &pool, Stream::of_replication(1, 0).at(0));
            let mut running = Vec::new();
            for _ in 0..300 {
                let request = gangs[random.random_range(0..gangs.len())].node_request;
                let refused_nodes: u32 = random.random();
                let mut allows = |allocation: &Allocation| refused_nodes >> allocation.node & 1 == 0;
                let ranking = by_class::Ranking::new(&rule, policy, &pool, request);
                let found = ranking.best_allowed(&rule, policy, &pool, pool.index().unwrap(), request, &mut allows);
                assert_eq!(found, placer.best_node(&pool, request, 0..11, allows));
                if let Some(allocation) = found {
                    pool.take(&allocation, 0);
                    running.push(allocation);
                }
                if !running.is_empty() && random.random_ratio(1, 2) {
                    pool.give(&running.swap_remove(random.random_range(0..running.len())), 0);
                }
            }
        }
    }
}

#[test]
fn a_search_past_refused_nodes_prices_no_others() {
    struct Counting(AtomicUsize);
    impl Placement for Counting {
        fn cost(&self, _: &Candidate<'_>) -> f64 {
            self.0.fetch_add(1, Ordering::Relaxed);
            0.0
        }
    }
    let (hardware, _) = pool_of("card = 'h100-80gb', nodes = 5000, cards_per_node = 8", &[("'whole'", 1)]);
    let policy = Arc::new(Counting(AtomicUsize::new(0)));
    let rule = PlacementRule::custom(policy.clone());
    let pool = PoolState::new(&hardware);
    let ranking = by_class::Ranking::new(&rule, &*policy, &pool, 0);
    policy.0.store(0, Ordering::Relaxed);
    let found = ranking.best_allowed(&rule, &*policy, &pool, pool.index().unwrap(), 0, &mut |place| place.node >= 3);
    assert_eq!((found.unwrap().node, policy.0.load(Ordering::Relaxed)), (3, 4));
}

/// `milli` thousandths of each of `cards` cards, with its weight in the mix.
fn node_request(cards: u32, milli: u64, cpus: u32, weight: f64) -> NodeRequest {
    let share = CARD / 1000 * milli;
    let slice_profile = SliceProfile::fraction("", share, share);
    let host = Host { cpu_milli: cpus * 1000, memory_mb: 0 };
    NodeRequest { slice_profile, cards, host, models: u64::MAX, mean_held: weight, starts_per_hour: weight }
}

/// Nodes as (cards, CPUs, model), and a shape for each node request.
fn hosts(nodes: &[(u32, u32, u64)], node_requests: Vec<NodeRequest>) -> (Hardware, Vec<GangRequest>) {
    let kind = |&(cards, cpus, model): &(u32, u32, u64)| NodeKind {
        cards,
        host: Host { cpu_milli: cpus * 1000, memory_mb: 0 },
        model,
    };
    let gang = |node_request| GangRequest {
        node_request,
        repeats: 1,
        remainder: None,
        compute: 0,
        memory: 0,
        sold_compute: 0,
    };
    let gangs = (0..node_requests.len()).map(gang).collect();
    let kinds = nodes.iter().map(kind).collect();
    let nodes = nodes.len() as u32;
    (
        Hardware {
            nodes,
            kinds,
            has_host_limits: true,
            is_fluid: false,
            nodes_per_island: u32::MAX,
            recut_time: 0,
            node_requests,
        },
        gangs,
    )
}

#[test]
fn fgd_scores_a_node_as_worked_by_hand() {
    // The last shape is outside the commonest 95%, so the weights are 40, 30, 20 and 6 of 96.
    let mix = [(1, 300, 2, 40.0), (1, 600, 5, 30.0), (2, 1000, 1, 20.0), (0, 0, 1, 6.0), (1, 500, 2, 4.0)];
    let node_requests = mix.map(|(cards, milli, cpus, weight)| node_request(cards, milli, cpus, weight));
    let (hardware, _) = hosts(&[(3, 8, 1)], node_requests.to_vec());
    let mut pool = PoolState::new(&hardware);
    pool.take(&Allocation { cards: 1, node: 0, node_request: 4, position: 0 }, 0);
    let fgd = fgd::Fgd::new(&node_requests);
    let node = &pool.nodes()[0];
    let score = |card: usize| {
        let view = NodeView { node, cards: pool.cards_of(node) };
        let card = view.cards[card];
        let node = Some(view);
        let candidate = Candidate { node_request: &node_requests[0], card, position: 0, empty_cards: 2, node };
        (fgd.descent(&candidate, view) * 96.0, -fgd.cost(&candidate))
    };
    // With 0.5, 1 and 1 free and 6 CPUs, the four shapes cannot use 0, 0.5, 0.5 and 2.5: 40 in all, weighted.
    // A slice of 0.3 leaves 4 CPUs, too few for the second shape. On the first card it makes those figures
    // 0.2, 2.2, 0.2 and 2.2, or 91.2; on the second, 0, 2.2, 2.2 and 2.2, or 123.2.
    for (card, descent, expected) in [(0, 40.0 - 91.2, 36.0), (1, 40.0 - 123.2, 29.0)] {
        assert!((score(card).0 - descent).abs() < 1e-9 && score(card).1 == expected, "{:?}", score(card));
    }
}

/// Least waste's last answer, which must be the same whether work stays or leaves.
fn least_waste((hardware, gangs): &(Hardware, Vec<GangRequest>), steps: &[u8]) -> Allocations {
    let rules = [PlacementRule::built_in, PlacementRule::for_packing].map(|rule| rule(Policy::LeastWaste, hardware));
    let [leaving, staying] = rules.map(|rule| play(&rule, hardware, gangs, steps).pop().unwrap());
    assert_eq!(leaving, staying);
    leaving
}

#[test]
fn least_waste_keeps_a_mig_card_open_for_the_large_profile() {
    let one_card = "card = 'h100-80gb', nodes = 1, cards_per_node = 1, slicing = 'mig'";
    let pool = pool_of(one_card, &[("'1g.10gb'", 1), ("'4g.40gb'", 1)]);
    // The large profile can start only at slot 0, which best fit gives to the first small slice.
    assert_eq!(least_waste(&pool, &[0, 0, 0, 1])[0].position, 0b1111);
    assert!(play(&PlacementRule::built_in(Policy::BestFit, &pool.0), &pool.0, &pool.1, &[0, 1])[1].is_empty());
}

#[test]
fn least_waste_gathers_small_slices_rather_than_open_a_card_for_each() {
    let pool = pool_of(&format!("{H100}, slicing = 'mig'"), &[("'1g.10gb'", 1), ("'3g.40gb'", 1), ("'whole'", 4)]);
    assert_eq!(
        least_waste(&pool, &[0, 0, 0]).iter().map(|allocation| (allocation.node, allocation.cards)).next(),
        Some((0, 1))
    );
}

#[test]
fn least_waste_sends_a_hungry_task_where_its_cpus_strand_no_card() {
    let pool = hosts(&[(2, 16, 1), (2, 64, 1)], vec![node_request(1, 1000, 15, 1.0), node_request(1, 1000, 6, 9.0)]);
    assert_eq!(least_waste(&pool, &[0])[0].node, 1);
}

#[test]
fn least_waste_spares_the_only_node_for_a_gang_and_the_only_model_for_a_bound_task() {
    let gangs = hosts(&[(8, 0, 1), (4, 0, 1)], vec![node_request(1, 1000, 0, 9.0), node_request(8, 1000, 0, 1.0)]);
    assert_eq!(least_waste(&gangs, &[0])[0].node, 1);
    let bound = NodeRequest { models: 1, ..node_request(1, 1000, 0, 1.0) };
    let models = hosts(&[(2, 0, 1), (2, 0, 2)], vec![node_request(1, 1000, 0, 9.0), bound]);
    assert_eq!(least_waste(&models, &[0])[0].node, 1);
}

#[test]
fn least_waste_fills_the_gap_that_fits_among_thousands_of_sizes() {
    let speck = |number: u64| NodeRequest {
        slice_profile: SliceProfile::fraction("", CARD / 10_000 * number, CARD / 10_000 * (number * 37 % 5000)),
        ..node_request(1, 0, 0, 1.0)
    };
    let node_requests = [node_request(1, 550, 0, 1.0), node_request(1, 700, 0, 1.0), node_request(1, 300, 0, 1.0)];
    let pool = hosts(&[(1, 0, 1); 3], node_requests.into_iter().chain((1..4000).map(speck)).collect());
    assert_eq!(least_waste(&pool, &[0, 1, 2])[0].node, 1);
}

#[test]
fn a_full_cache_changes_no_answer() {
    let steps: Vec<u8> = (0..600_u32).map(|step| (step * step % 251) as u8).collect();
    for (hardware, gangs) in pools() {
        let rule = PlacementRule::built_in(Policy::LeastWaste, &hardware);
        let forgetful = PlacementRule { most_offers: 10, ..rule.clone() };
        assert_eq!(play(&rule, &hardware, &gangs, &steps), play(&forgetful, &hardware, &gangs, &steps));
    }
}
