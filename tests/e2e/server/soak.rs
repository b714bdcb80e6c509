//! Eight windows on one install, while tabs reload and windows are killed. On the bridge sockets
//! drop too, and on the hosted route, where each window has a tab, pins and MCP sessions expire.
//!
//! `ZEROMIND_SOAK_CALLS` sets the length, and `ZEROMIND_SOAK_SEED` the faults.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Mutex},
    time::Duration,
};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{
    hosted::{also_hosted, is_hosted},
    local::text,
    mcp::Mcp,
    number_from_env,
    scripted::{Answer, Scripted, returns},
};

const WINDOWS: usize = 8;
const CALLS_A_ROUND: usize = 5 * WINDOWS;
const WORLDS: [(&str, &str); 2] = [("snowboard", "wld_snow"), ("kart", "wld_kart")];
const MOST_GROWTH_KIB: u64 = 1024;

/// Tabs are named `<world>-<number>`.
fn world_of(call: &Value) -> &str {
    call["target_session"].as_str().unwrap().split_once('-').unwrap().0
}

fn echo(call: &Value) -> Answer {
    returns(json!([world_of(call), call["params"]["code"]]))
}

struct Soak {
    service: Scripted,
    windows: Vec<Mcp>,
    rng: Rng,
    /// What each script's caller was told: `answered`, an error's code, or `killed` for nothing.
    told: HashMap<String, String>,
    faults: BTreeMap<&'static str, usize>,
}

impl Soak {
    async fn start(seed: u64) -> Self {
        let service = Scripted::start().await;
        let tab = |n: usize| (format!("{}-0.{n}", WORLDS[n % 2].1), WORLDS[n % 2].1.into());
        service.scene().tabs = (0..if is_hosted() { WINDOWS } else { 2 }).map(tab).collect();
        let mut rng = Rng::with_seed(seed);
        answer_out_of_order(&service, rng.fork());
        let mut soak = Self {
            service,
            windows: Vec::new(),
            rng,
            told: HashMap::new(),
            faults: BTreeMap::new(),
        };
        for window in 0..WINDOWS {
            let mcp = soak.open(window).await;
            soak.windows.push(mcp);
        }
        soak
    }

    async fn open(&self, window: usize) -> Mcp {
        let mut mcp = self.service.window().await;
        mcp.ok("world_connect", json!({ "name": WORLDS[window % 2].0 })).await;
        mcp
    }

    /// Every other round has a fault, which strikes while calls are under way.
    async fn round(&mut self, round: usize, may_kill: bool) {
        let (mut calls, mut killed) = (Vec::new(), None);
        let strike_at = (round % 2 == 1).then(|| self.rng.usize(..CALLS_A_ROUND));
        for n in 0..CALLS_A_ROUND {
            let (window, code) = (n % WINDOWS, format!("run({round}, {n})"));
            if killed != Some(window) {
                let id = self.windows[window].begin("execute", json!({ "code": code })).await;
                calls.push((window, id, code));
            } else {
                self.told.insert(code, "killed".into());
            }
            if strike_at == Some(n) {
                tokio::time::sleep(Duration::from_millis(self.rng.u64(..8))).await;
                killed = self.strike(round, may_kill).await;
            }
        }
        for (window, id, code) in calls {
            let told = if killed == Some(window) {
                "killed".into()
            } else {
                self.outcome(window, id, &code).await
            };
            self.told.insert(code, told);
        }
        self.windows.iter_mut().for_each(|mcp| mcp.unread.clear());
        if let Some(window) = killed {
            self.windows[window] = self.open(window).await;
        }
    }

    async fn outcome(&mut self, window: usize, id: u64, code: &str) -> String {
        match self.windows[window].finish(id).await {
            Ok(answer) => {
                assert_eq!(answer["result"], json!([WORLDS[window % 2].1, code]), "misrouted");
                "answered".into()
            }
            Err(failure) => text(&failure["error"]),
        }
    }

    /// Returns the window that it killed, if any.
    async fn strike(&mut self, round: usize, may_kill: bool) -> Option<usize> {
        let kinds = ["reload", "drop", "close", "kill"];
        let kinds = &kinds[..if may_kill { 4 } else { 3 }];
        // Each kind comes once before chance takes over, so that a short run has them all.
        let kind = *kinds.get(round / 2).unwrap_or(&kinds[self.rng.usize(..kinds.len())]);
        *self.faults.entry(kind).or_default() += 1;
        match kind {
            "drop" if is_hosted() => self.service.scene().hosted.pins.clear(),
            "close" if is_hosted() => self.service.scene().hosted.sessions.clear(),
            "drop" => self.service.scene().sockets.clear(),
            "close" => self.service.scene().close_sockets(1012),
            "reload" => {
                let mut scene = self.service.scene();
                let (tab, world) = scene.tabs[self.rng.usize(..2)].clone();
                scene.close_tab(&tab);
                scene.open_tab(&format!("{world}-{round}"), &world);
            }
            _ => {
                let is_holder =
                    |mcp: &Mcp| self.service.holder()["pid"] == json!(mcp.wire.process.id());
                let holder = match is_hosted() {
                    true => self.rng.usize(..WINDOWS),
                    false => {
                        self.windows.iter().position(is_holder).expect("a window holds the socket")
                    }
                };
                self.windows[holder].wire.process.kill().await.unwrap();
                return Some(holder);
            }
        }
        None
    }

    /// Checks what each caller was told against what the engines ran. Returns the tally.
    fn audit(&self) -> BTreeMap<&str, usize> {
        let mut runs: HashMap<String, usize> = HashMap::new();
        for call in &self.service.scene().calls {
            let code = text(&call["params"]["code"]);
            let n: usize = code.trim_end_matches(')').rsplit(' ').next().unwrap().parse().unwrap();
            assert_eq!(world_of(call), WORLDS[n % 2].1, "{code} ran in the wrong world");
            *runs.entry(code).or_default() += 1;
        }
        let mut tally = BTreeMap::new();
        for (code, told) in &self.told {
            let allowed = match told.as_str() {
                "answered" => 1..=1,
                "outcome_unknown" | "killed" => 0..=1,
                _ => 0..=0,
            };
            let runs = runs.get(code).unwrap_or(&0);
            assert!(allowed.contains(runs), "{code} ran {runs} times, and its outcome was {told}");
            *tally.entry(told.as_str()).or_default() += 1;
        }
        tally
    }

    /// Each window's heap and stacks in KiB. Empty where there is no `/proc` to ask.
    fn memory(&self) -> Vec<u64> {
        let of = |mcp: &Mcp| {
            let status =
                std::fs::read_to_string(format!("/proc/{}/status", mcp.wire.process.id()?));
            status.ok()?.split("RssAnon:").nth(1)?.split_whitespace().next()?.parse().ok()
        };
        self.windows.iter().filter_map(of).collect()
    }
}

/// A third of the answers come late, some of them on a later socket than their call.
fn answer_out_of_order(service: &Scripted, mut rng: Rng) {
    let late = Arc::new(Mutex::new(Vec::new()));
    let (service, held) = (service.clone(), late.clone());
    service.on_call(move |call| {
        if rng.u8(..3) > 0 {
            return echo(call);
        }
        held.lock().unwrap().push(call.clone());
        Answer::Silence
    });
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(Duration::from_millis(10)).await;
            for call in late.lock().unwrap().drain(..).rev() {
                service.scene().answer(&call, echo(&call));
            }
        }
    });
}

#[tokio::test]
async fn every_call_gets_its_own_answer_or_an_honest_error() {
    let (calls, seed) =
        (number_from_env("ZEROMIND_SOAK_CALLS", 1200), number_from_env("ZEROMIND_SOAK_SEED", 1));
    let rounds = calls.div_ceil(CALLS_A_ROUND);
    let mut soak = Soak::start(seed as u64).await;
    let mut halfway = Vec::new();
    for round in 0..rounds {
        if round == rounds / 2 {
            halfway = soak.memory();
        }
        // A new process would hide a leak, so the same eight live through the second half.
        soak.round(round, round < rounds * 2 / 5).await;
    }
    let (tally, end) = (soak.audit(), soak.memory());
    println!("seed {seed}: {tally:?} after {:?}; KiB {halfway:?}, then {end:?}", soak.faults);
    assert!(tally["answered"] * 2 > calls, "{tally:?}");
    assert_eq!(end.len(), if cfg!(target_os = "linux") { WINDOWS } else { 0 });
    for (before, after) in halfway.iter().zip(&end) {
        assert!(*after < before + MOST_GROWTH_KIB, "KiB {halfway:?}, then {end:?}");
    }
}

also_hosted!(every_call_gets_its_own_answer_or_an_honest_error);
