//! M/M/64/64 (loss, 60 E) or M/M/64 (queue, 58 E) as a bare event loop.
//! Usage: bare_mmc ARRIVALS [loss|queue] [SEED]. Mean service time is 1.
use rand::{rngs::SmallRng, Rng, SeedableRng};
use rand_distr::Exp;
use std::{
    cmp::Reverse,
    collections::{BinaryHeap, VecDeque},
};

const C: usize = 64;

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
    // Departure times. Non-negative floats sort as their bit patterns do.
    let mut busy: BinaryHeap<Reverse<u64>> = BinaryHeap::with_capacity(C);
    let mut waiting: VecDeque<(f64, f64)> = VecDeque::new();
    let (mut left, mut total) = (n, 0.0); // total: blocked jobs, or summed wait
    let mut arrival: f64 = rng.sample(gap);
    while left > 0 || !busy.is_empty() {
        let departure = busy.peek().map_or(f64::INFINITY, |t| f64::from_bits(t.0));
        if left > 0 && arrival < departure {
            let service: f64 = rng.sample(work);
            if busy.len() < C {
                busy.push(Reverse((arrival + service).to_bits()));
            } else if loss {
                total += 1.0;
            } else {
                waiting.push_back((arrival, service));
            }
            left -= 1;
            arrival += rng.sample(gap);
        } else {
            busy.pop();
            if let Some((arrived, service)) = waiting.pop_front() {
                total += departure - arrived;
                busy.push(Reverse((departure + service).to_bits()));
            }
        }
    }
    let (cpu, value) = (start.elapsed().as_secs_f64(), total / n as f64);
    println!(r#"{{"peer":"bare","model":"{model}","jobs":{n},"cpu_seconds":{cpu},"{key}":{value}}}"#);
}
