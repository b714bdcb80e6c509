//! `zm`, as a command of the shell.

use bashkit::{Builtin, BuiltinContext, ExecResult, async_trait};

use super::fs::inside;
use crate::engine::{World, zm};

pub struct Zm(pub World);

#[async_trait]
impl Builtin for Zm {
    async fn execute(&self, shell: BuiltinContext<'_>) -> bashkit::Result<ExecResult> {
        let zm::Printed { stdout, stderr, status } =
            zm::run(&self.0, &inside(shell.cwd)?, shell.args);
        Ok(ExecResult { stdout: stdout.into(), ..ExecResult::err(stderr, status) })
    }
}
