//! M/M/64/64 (loss, 60 E) or M/M/64 (queue, 58 E) in simcore, callback style, one component.
//! Usage: simcore_mmc ARRIVALS [loss|queue] [SEED]. Mean service time is 1.
use rand::{rngs::SmallRng, Rng, SeedableRng};
use rand_distr::Exp;
use serde::Serialize;
use simcore::{Event, EventHandler, Simulation, SimulationContext};
use std::{cell::RefCell, collections::VecDeque, rc::Rc};

const C: usize = 64;

#[derive(Clone, Serialize)]
struct Arrival;
#[derive(Clone, Serialize)]
struct Departure;

struct Station {
    cx: SimulationContext,
    rng: SmallRng,
    gap: Exp<f64>,
    work: Exp<f64>,
    loss: bool,
    left: u64,
    busy: usize,
    waiting: VecDeque<(f64, f64)>,
    total: f64, // blocked jobs, or summed wait
}

impl EventHandler for Station {
    fn on(&mut self, event: Event) {
        if event.data.is::<Arrival>() {
            let service = self.rng.sample(self.work);
            if self.busy < C {
                self.busy += 1;
                self.cx.emit_self(Departure, service);
            } else if self.loss {
                self.total += 1.0;
            } else {
                self.waiting.push_back((event.time, service));
            }
            self.left -= 1;
            if self.left > 0 {
                self.cx.emit_self(Arrival, self.rng.sample(self.gap));
            }
        } else if let Some((arrived, service)) = self.waiting.pop_front() {
            self.total += event.time - arrived;
            self.cx.emit_self(Departure, service);
        } else {
            self.busy -= 1;
        }
    }
}

fn main() {
    let args: Vec<String> = std::env::args().collect();
    let n: u64 = args[1].parse().expect("ARRIVALS");
    let model = args.get(2).map_or("loss", String::as_str);
    let seed: u64 = args.get(3).map_or(1, |s| s.parse().expect("SEED"));
    let (loss, load, key) = match model {
        "loss" => (true, 60.0, "blocking"),
        "queue" => (false, 58.0, "mean_wait"),
        _ => panic!("model must be loss or queue"),
    };
    let start = cpu_time::ProcessTime::now();
    let mut rng = SmallRng::seed_from_u64(seed);
    let (gap, work) = (Exp::new(load).unwrap(), Exp::new(1.0).unwrap());
    let mut sim = Simulation::new(seed);
    let cx = sim.create_context("station");
    cx.emit_self(Arrival, rng.sample(gap));
    let station = Station { cx, rng, gap, work, loss, left: n, busy: 0, waiting: VecDeque::new(), total: 0.0 };
    let station = Rc::new(RefCell::new(station));
    sim.add_handler("station", station.clone());
    sim.step_until_no_events();
    let total = station.borrow().total;
    let (cpu, value) = (start.elapsed().as_secs_f64(), total / n as f64);
    println!(r#"{{"peer":"simcore","model":"{model}","jobs":{n},"cpu_seconds":{cpu},"{key}":{value}}}"#);
}
