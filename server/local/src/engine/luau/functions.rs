//! Adds Rust functions to the table that the engine's own Luau builds on.

use std::rc::Rc;

use mlua::{FromLuaMulti, IntoLuaMulti, Lua, Result, Table};

pub struct Functions<'a, C> {
    pub lua: &'a Lua,
    pub host: &'a Table,
    /// Gives what a function works on, each time that it is called.
    pub context: Rc<dyn Fn() -> C>,
}

impl<C: 'static> Functions<'_, C> {
    pub fn add<A: FromLuaMulti, R: IntoLuaMulti>(
        &self,
        name: &str,
        body: impl Fn(&Lua, &C, A) -> Result<R> + 'static,
    ) -> Result<()> {
        let context = self.context.clone();
        self.host.set(name, self.lua.create_function(move |lua, args| body(lua, &context(), args))?)
    }
}
