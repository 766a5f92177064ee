//! A fleet and its tasks, from two tables or from a scenario.

use std::collections::BTreeSet;
use std::path::Path;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use super::{InputFile, PackInput, Packing, Task};
use crate::analysis::{Warning, WarningKind};
use crate::error::{Error, Result};
use crate::files::{FileBytes, Files};
use crate::import::{NodeRow, TaskRow, read_nodes, read_tasks};
use crate::scenario::compiled::{GangRequest, Hardware, Host, NodeKind, NodeRequest, SimInput, SliceProfile};
use crate::scenario::{Input, Policy, Scenario, TraceUse};
use crate::text::{grouped, printable, shortened, suggest};
use crate::units::CARD;

const MAX_NODES: usize = 1_000_000;
const MAX_SHAPES: usize = 100_000;
/// A set of models is the bits of one word.
const MAX_MODELS: usize = u64::BITS as usize;
/// Each shape is held against each kind of node before the study starts.
const MAX_PAIRS: usize = 1_000_000_000;

impl Packing {
    /// Reads a table of nodes (`cpu_milli`, `memory_mib`, `gpu`, `model`) and one of tasks (`cpu_milli`,
    /// `memory_mib`, `num_gpu`, `gpu_milli` and, if tasks are bound to models, `gpu_spec`).
    pub fn from_tables(nodes: impl AsRef<Path>, tasks: impl AsRef<Path>) -> Result<Self> {
        let nodes_path = nodes.as_ref();
        let tasks_path = tasks.as_ref();
        let nodes_file = Files::of_host().read_table(nodes_path)?;
        let tasks_file = Files::of_host().read_table(tasks_path)?;
        let input = PackInput { nodes: Some(hashed(&nodes_file)), tasks: Some(hashed(&tasks_file)), scenario: None };
        let nodes = read_nodes(nodes_file)?;
        let rows = read_tasks(tasks_file)?;
        let models: IndexSet<&str> = nodes.iter().map(|node| node.model.as_str()).collect();
        let in_nodes = |error: Error| error.within(nodes_path.display().to_string());
        let in_tasks = |error: Error| error.within(tasks_path.display().to_string());
        let kinds = node_kinds(&nodes, &models).map_err(in_nodes)?;
        let (node_requests, indexes) = node_requests(&rows, &models).map_err(in_tasks)?;
        let unfit = unfit_tasks(&node_requests, &kinds).map_err(in_tasks)?;
        let task = |(index, node_request): (usize, &NodeRequest)| {
            let size = node_request.slice_profile.compute * u64::from(node_request.cards);
            let gang = GangRequest {
                node_request: index,
                repeats: 1,
                remainder: None,
                compute: size,
                memory: size,
                sold_compute: size,
            };
            Task { pool_options: vec![(0, gang)], weight: node_request.mean_held }
        };
        let table = |name: &str, path: &Path, rows: usize| {
            Input::of_table(name, Some(TraceUse::new(&path.to_string_lossy(), rows, &[])))
        };
        Ok(Self {
            input,
            inputs: vec![table("nodes", nodes_path, nodes.len()), table("tasks", tasks_path, rows.len())],
            tasks: node_requests.iter().enumerate().map(task).collect(),
            rows: indexes,
            pools: vec![Hardware {
                nodes: kinds.len() as u32,
                kinds,
                has_host_limits: true,
                is_fluid: false,
                nodes_per_island: u32::MAX,
                recut_time: 0,
                node_requests,
            }],
            own_policy: Policy::default(),
            warnings: unknown_models(&rows, &models).into_iter().chain(unfit).collect(),
        })
    }

    /// Takes a scenario's nodes in service, and its requests in the numbers that are wanted at once.
    /// Each request tries its pools in file order. Time, failures, priorities and money play no part.
    pub fn from_scenario(scenario: &Scenario) -> Result<Self> {
        let sim_input = SimInput::compile(scenario)?;
        let mut tasks = Vec::new();
        let mut unfit = IndexSet::new();
        let inputs = sim_input.demand_inputs(scenario);
        for job_class in sim_input.job_classes.iter().filter(|job_class| job_class.mean_held > 0.0) {
            let pool_options: Vec<(usize, GangRequest)> =
                job_class.regular_pool_options().map(|option| (option.pool, option.gang)).collect();
            if pool_options.is_empty() {
                unfit.insert(format!("{} x {}", job_class.count, job_class.profile));
            } else {
                tasks.push(Task { pool_options, weight: job_class.mean_held });
            }
        }
        if tasks.is_empty() {
            let error = Error::new("no tenant asks, within the window, for anything that the fleet could hold");
            return Err(scenario.document.locate(error.help("add a tenant, or give the pools more nodes")));
        }
        let mut pools: Vec<Hardware> = sim_input
            .pools
            .into_iter()
            .map(|pool| Hardware { nodes: pool.count_at(0).in_service, ..pool.hardware })
            .collect();
        // Nothing leaves, so what starts is what is held.
        pools
            .iter_mut()
            .flat_map(|pool| &mut pool.node_requests)
            .for_each(|node_request| node_request.starts_per_hour = node_request.mean_held);
        let warning = (!unfit.is_empty()).then(|| {
            let message = format!(
                "requests that fit no pool, or exceed their tenant's quota, are left out of the mix: {}",
                listed(unfit.iter().map(String::as_str))
            );
            Warning::new(WarningKind::NeverFits, message)
        });
        Ok(Self {
            input: PackInput { scenario: Some(scenario.name().to_owned()), ..PackInput::default() },
            inputs,
            pools,
            tasks,
            rows: Vec::new(),
            own_policy: sim_input.scheduler.placement,
            warnings: warning.into_iter().collect(),
        })
    }
}

fn node_kinds(nodes: &[NodeRow], models: &IndexSet<&str>) -> Result<Vec<NodeKind>> {
    if nodes.len() > MAX_NODES {
        let cause = format!("the table has more than the limit of {} nodes", grouped(MAX_NODES as f64));
        return Err(Error::new(cause).over_limit("use a sample of them; allocation is a share, so it changes little"));
    } else if models.len() > MAX_MODELS {
        let cause = format!("the nodes have {} models of card, over the limit of {MAX_MODELS}", models.len());
        return Err(Error::new(cause).over_limit("give one name to the models that no task tells apart"));
    } else if nodes.iter().all(|node| node.cards == 0) {
        return Err(Error::new("no node has a card").help("give each node's number of cards in the column `gpu`"));
    }
    let kind = |node: &NodeRow| NodeKind {
        cards: node.cards,
        // Both tables are in MiB, and memory is only ever compared with memory.
        host: Host { cpu_milli: node.cpu_milli, memory_mb: node.memory_mib },
        model: model_bit(models, &node.model),
    };
    Ok(nodes.iter().map(kind).collect())
}

fn model_bit(models: &IndexSet<&str>, name: &str) -> u64 {
    models.get_index_of(name).map_or(0, |index| 1 << index)
}

/// The distinct tasks, weighted by their numbers of rows, and which of them each row is.
fn node_requests(rows: &[TaskRow], models: &IndexSet<&str>) -> Result<(Vec<NodeRequest>, Vec<u32>)> {
    let mut node_requests = Vec::new();
    let mut indexes = Vec::with_capacity(rows.len());
    let mut known = FxHashMap::default();
    for row in rows {
        let host = Host { cpu_milli: row.cpu_milli, memory_mb: row.memory_mib };
        let cards = if row.card_milli == 0 { 0 } else { row.cards };
        let named = row.models.iter().map(|name| model_bit(models, name));
        let models = named.reduce(|all, bit| all | bit).unwrap_or(u64::MAX);
        let index = *known.entry((host, cards, row.card_milli, models)).or_insert(node_requests.len());
        if index == MAX_SHAPES {
            return Err(too_many_shapes());
        } else if index == node_requests.len() {
            let share = CARD / 1000 * u64::from(row.card_milli);
            let slice_profile =
                if share == CARD { SliceProfile::whole() } else { SliceProfile::fraction("fraction", share, share) };
            node_requests.push(NodeRequest {
                slice_profile,
                cards,
                host,
                models,
                mean_held: 0.0,
                starts_per_hour: 0.0,
            });
        }
        node_requests[index].mean_held += 1.0;
        node_requests[index].starts_per_hour += 1.0;
        indexes.push(index as u32);
    }
    if node_requests.iter().all(|node_request| node_request.cards == 0) {
        let error = Error::new("no task needs a card");
        return Err(error.help("give the cards in `num_gpu`, and the thousandths of each in `gpu_milli`"));
    }
    Ok((node_requests, indexes))
}

fn too_many_shapes() -> Error {
    Error::new("the tasks come in too many distinct sizes").help("round `cpu_milli` and `memory_mib` to fewer values")
}

fn unfit_tasks(node_requests: &[NodeRequest], kinds: &[NodeKind]) -> Result<Option<Warning>> {
    let kinds: IndexSet<(u32, Host, u64)> = kinds.iter().map(|kind| (kind.cards, kind.host, kind.model)).collect();
    if kinds.len().saturating_mul(node_requests.len()) > MAX_PAIRS {
        return Err(too_many_shapes());
    }
    let fits = |node_request: &NodeRequest| {
        kinds.iter().any(|&(cards, host, model)| {
            cards >= node_request.cards && host.covers(node_request.host) && model & node_request.models != 0
        })
    };
    let rows: f64 = node_requests
        .iter()
        .filter(|node_request| !fits(node_request))
        .map(|node_request| node_request.mean_held)
        .sum();
    Ok((rows > 0.0).then(|| {
        let message = format!(
            "{} of the tasks would not fit even an empty node. They count towards the load and are never placed; \
             check their cards, CPUs, memory and models",
            grouped(rows)
        );
        Warning::new(WarningKind::NeverFits, message)
    }))
}

fn unknown_models(rows: &[TaskRow], models: &IndexSet<&str>) -> Option<Warning> {
    let named = rows.iter().flat_map(|row| &row.models).map(String::as_str);
    let unknown: BTreeSet<&str> = named.filter(|name| !models.contains(name)).collect();
    let remedy = suggest(unknown.first()?, models.iter().copied().filter(|name| !name.is_empty()));
    let message = format!("tasks name models that no node has: {}; {}", listed(unknown), shortened(&remedy, 300));
    Some(Warning::new(WarningKind::UnknownModel, printable(&message)))
}

fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    shortened(&names.into_iter().collect::<Vec<_>>().join(", "), 200)
}

fn hashed(file: &FileBytes) -> InputFile {
    InputFile { path: file.path.display().to_string(), sha256: Some(hex::encode(Sha256::digest(&file.bytes))) }
}
