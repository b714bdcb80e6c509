//! Follows a path of standard Luau's, such as `../a` or `@alias/b`, with Luau's own resolver.

use std::{cell::RefCell, collections::HashMap, io, rc::Rc};

use mlua::{
    Function, Lua,
    luau::{NavigateError, Require},
};

use crate::store::files::{is_within, parent};

/// One walk through the tree of modules, in which a folder and its `init.luau` are one place.
#[derive(Default)]
pub struct Trip {
    /// Where it is, as a path without an ending.
    pub place: String,
    /// The folder nearest to the root that it has been in.
    pub highest: String,
    /// The folder of the last `.luaurc` that it read.
    pub config_folder: Option<String>,
    /// An alias that no `.luaurc` has, in lower case. `place` then starts at whatever that names.
    pub unknown_alias: Option<String>,
    configs: HashMap<String, Vec<u8>>,
}

/// `configs` are the `.luaurc` files above `start`, by their folders. The error is Luau's own.
pub fn follow(path: &str, start: &str, configs: HashMap<String, Vec<u8>>) -> mlua::Result<Trip> {
    thread_local! {
        static RESOLVER: mlua::Result<(Lua, Function, Navigator)> = resolver();
    }
    RESOLVER.with(|resolver| {
        let (_, require, Navigator(trip)) = resolver.as_ref().map_err(Clone::clone)?;
        trip.replace(Trip {
            place: start.into(),
            highest: start.into(),
            configs,
            ..Trip::default()
        });
        require.call::<()>(path).map(|()| trip.take())
    })
}

/// A state of its own, whose `require` loads nothing and only moves the navigator.
fn resolver() -> mlua::Result<(Lua, Function, Navigator)> {
    let (lua, navigator) = (Lua::new(), Navigator::default());
    let require = lua.create_require_function(navigator.clone())?;
    // Luau's `require` insists on a caller that is written in Luau.
    let caller =
        lua.load("local require = ... return function(path) require(path) end").call(require)?;
    Ok((lua, caller, navigator))
}

#[derive(Clone, Default)]
struct Navigator(Rc<RefCell<Trip>>);

impl Require for Navigator {
    fn is_require_allowed(&self, _: &str) -> bool {
        true
    }

    fn reset(&mut self, _: &str) -> Result<(), NavigateError> {
        Ok(())
    }

    fn jump_to_alias(&mut self, path: &str) -> Result<(), NavigateError> {
        self.0.borrow_mut().place = path.into();
        Ok(())
    }

    fn to_alias_fallback(&mut self, alias: &str) -> Result<(), NavigateError> {
        let trip = &mut *self.0.borrow_mut();
        (trip.place, trip.unknown_alias) = ("/".into(), Some(alias.into()));
        Ok(())
    }

    fn to_parent(&mut self) -> Result<(), NavigateError> {
        let trip = &mut *self.0.borrow_mut();
        if trip.place == "/" {
            return Err(NavigateError::NotFound);
        }
        trip.place = parent(&trip.place).into();
        if is_within(&trip.highest, &trip.place) {
            trip.highest = trip.place.clone();
        }
        Ok(())
    }

    fn to_child(&mut self, name: &str) -> Result<(), NavigateError> {
        let trip = &mut *self.0.borrow_mut();
        trip.place = format!("{}/{name}", trip.place.trim_end_matches('/'));
        Ok(())
    }

    fn has_module(&self) -> bool {
        true
    }

    fn cache_key(&self) -> String {
        "any".into()
    }

    fn has_config(&self) -> bool {
        let trip = self.0.borrow();
        trip.configs.contains_key(&trip.place)
    }

    fn config(&self) -> io::Result<Vec<u8>> {
        let trip = &mut *self.0.borrow_mut();
        trip.config_folder = Some(trip.place.clone());
        Ok(trip.configs.get(&trip.place).cloned().unwrap_or_default())
    }

    fn loader(&self, lua: &Lua) -> mlua::Result<Function> {
        lua.create_function(|_, ()| Ok(()))
    }
}
