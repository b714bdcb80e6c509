//! Engines that answer with the place where they are, at once or a little later.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::task::JoinSet;

use super::*;
use crate::support::scripted::{Answer, returns};

/// They answer until the result is dropped.
pub fn start(service: &Scripted, mut rng: Rng) -> JoinSet<()> {
    let late = Arc::new(Mutex::new(Vec::new()));
    let (held, mut polled) = (late.clone(), HashSet::new());
    service.on_call(move |call| {
        let code = call["params"]["code"].as_str().unwrap_or_default();
        let answer = match code.split('(').next().unwrap() {
            "task" => {
                Answer::Result(json!({ "status": "running", "taskId": code, "hint": "Wait." }))
            }
            "watch" if polled.insert(code.to_owned()) => returns(Value::Null),
            "return task.await" => returns(json!({ "stdout": place_of(call), "exitCode": 0 })),
            // Task ids start again in each tab, so any tab has an answer to `wait`.
            _ => returns(place_of(call)),
        };
        if rng.u8(..8) > 0 {
            return answer;
        }
        held.lock().unwrap().push((call.clone(), answer));
        Answer::Silence
    });
    let (service, mut answering) = (service.clone(), JoinSet::new());
    answering.spawn(async move {
        loop {
            tokio::time::sleep(Duration::from_millis(5)).await;
            for (call, answer) in late.lock().unwrap().drain(..).rev() {
                service.scene().answer(&call, answer);
            }
        }
    });
    answering
}
