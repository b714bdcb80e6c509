//! An agent works while tabs and the network change at random. What it is told is then held against
//! what the engines ran.
//!
//! `ZEROMIND_MODEL_CALLS` sets the length, and `ZEROMIND_MODEL_SEED` the first episode's seed.

mod agent;
mod audit;
mod chaos;
mod engine;

use std::cell::{Cell, RefCell};

use fastrand::Rng;
use futures_util::future::join_all;

use self::{agent::Agent, audit::Tally, chaos::Chaos};
use super::*;
use crate::support::number_from_env;

/// Each is a world and a branch.
const PLACES: [&str; 3] = ["wld_snow@main", "wld_kart@main", "wld_snow@night"];
const STEPS: usize = 60;
/// An episode spends most of its time waiting for a tab or a pause.
const EPISODES_AT_ONCE: usize = 8;

fn world_and_branch(place: &str) -> (&str, &str) {
    place.split_once('@').unwrap()
}

/// One window's life. In some, one place is all there is. In others, a second comes late.
async fn episode(dialect: Dialect, seed: u64) -> Tally {
    let (service, mut rng) = (service_in(dialect).await, Rng::with_seed(seed));
    let mut places = PLACES.to_vec();
    rng.shuffle(&mut places);
    let (at_first, later) = [(2, 0), (2, 0), (3, 0), (1, 0), (1, 1)][seed as usize % 5];
    let chaos = Chaos::start(&service, &places[..at_first], rng.fork());
    let (_engine, widen_at) = (engine::start(&service, rng.fork()), rng.usize(..STEPS));
    let mut agent = Agent::start(&service, chaos.clone(), rng).await;
    for step in 0..STEPS {
        if step == widen_at {
            chaos.lock().unwrap().places = places[..at_first + later].to_vec();
        }
        agent.step().await;
    }
    let reports = agent.finish().await;
    audit::check(seed, &reports, &service.scene().calls, &chaos.lock().unwrap().checks)
}

async fn run_episodes(dialect: Dialect) {
    let calls = number_from_env("ZEROMIND_MODEL_CALLS", 2000);
    let (next_seed, total) =
        (Cell::new(number_from_env("ZEROMIND_MODEL_SEED", 0)), RefCell::new(Tally::new()));
    let count = |name| total.borrow().get(name).copied().unwrap_or(0);
    let lane = async || {
        while count("calls") < calls {
            let seed = next_seed.replace(next_seed.get() + 1);
            for (name, number) in episode(dialect, seed as u64).await {
                *total.borrow_mut().entry(name).or_default() += number;
            }
        }
    };
    join_all((0..EPISODES_AT_ONCE).map(|_| lane())).await;
    println!("{:?}", total.borrow());
    assert!(count("succeeded") * 2 > count("calls") && count("strayed and said so") > 0);
}

#[tokio::test]
async fn no_write_runs_twice_or_strays_in_silence_in_the_plain_dialect() {
    run_episodes(PLAIN).await;
}

#[tokio::test]
async fn no_write_runs_twice_or_strays_in_silence_in_the_contrary_dialect() {
    run_episodes(CONTRARY).await;
}
