//! How often each line of each file has run.

use std::collections::BTreeMap;

use mlua::{Function, Lua, chunk::Compiler};
use serde::{Deserialize, Serialize};

/// For each file's path, the count of each line that has a statement.
#[derive(Default, Serialize, Deserialize)]
pub struct Coverage(pub BTreeMap<String, BTreeMap<usize, u64>>);

/// The files that a state has compiled, if it counts lines.
#[derive(Default)]
struct Compiled(Vec<(String, Function)>);

impl Coverage {
    /// From now on, what `lua` compiles is counted.
    pub(super) fn start(lua: &Lua) {
        lua.set_compiler(Compiler::new().set_coverage_level(1));
        lua.set_app_data(Compiled::default());
    }

    pub(super) fn watch(lua: &Lua, path: &str, chunk: &Function) {
        if let Some(mut compiled) = lua.app_data_mut::<Compiled>() {
            compiled.0.push((path.into(), chunk.clone()));
        }
    }

    pub(super) fn take(lua: &Lua) -> Self {
        let mut all = Self::default();
        for (path, chunk) in lua.remove_app_data::<Compiled>().unwrap_or_default().0 {
            let mut lines = BTreeMap::<_, u64>::new();
            chunk.coverage(|function| {
                // A line with no statement has a negative count.
                let counts = function
                    .hits
                    .into_iter()
                    .enumerate()
                    .filter_map(|(line, hits)| Some((line, u64::try_from(hits).ok()?)));
                for (line, hits) in counts {
                    lines.entry(line).and_modify(|most| *most = hits.max(*most)).or_insert(hits);
                }
            });
            all.add(Self([(path, lines)].into()));
        }
        all
    }

    pub fn add(&mut self, other: Self) {
        for (path, lines) in other.0 {
            let sums = self.0.entry(path).or_default();
            lines.into_iter().for_each(|(line, hits)| *sums.entry(line).or_default() += hits);
        }
    }
}
