//! A crate's modules, and what each takes from the others.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// Names from the crate's root, such as `["engine", "share"]`.
pub type ItemPath = Vec<String>;

#[derive(Default)]
pub struct Module {
    /// Each path as it is written, in a `use` or in the code.
    paths: Vec<ItemPath>,
    /// The names that `use` brings in, each with the path that it stands for.
    aliases: BTreeMap<String, ItemPath>,
    /// The types that it defines at its top level.
    pub types: BTreeSet<String>,
}

#[derive(Default)]
pub struct Crate(pub BTreeMap<ItemPath, Module>);

impl Crate {
    pub fn read(src: &Path) -> Self {
        let files = walkdir::WalkDir::new(src).into_iter().map(|it| it.unwrap().into_path());
        let mut read = Self::default();
        for file in files.filter(|file| file.extension().is_some_and(|it| it == "rs")) {
            let name = file.strip_prefix(src).unwrap().to_string_lossy().replace('\\', "/");
            read.add(&name, &fs::read_to_string(&file).unwrap());
        }
        read
    }

    pub fn add(&mut self, file: &str, source: &str) {
        let names = file.trim_end_matches(".rs").split('/');
        let path = names.filter(|name| !["lib", "main", "mod"].contains(name)).map(String::from);
        let without_tests = source.split("\nmod tests {").next().unwrap();
        let tokens = tokens_of(without_tests.parse().unwrap());
        let mut module = Module::default();
        module.scan(&tokens);
        for pair in tokens.windows(2) {
            if ["struct", "enum", "trait", "type"].iter().any(|word| is_word(&pair[0], word)) {
                module.types.insert(pair[1].to_string());
            }
        }
        self.0.insert(path.collect(), module);
    }

    /// Each module with one that it uses. A re-export counts for the module that defines the item.
    pub fn imports(&self) -> BTreeSet<(ItemPath, ItemPath)> {
        let mut imports = BTreeSet::new();
        for (user, module) in &self.0 {
            let used = module.paths.iter().filter_map(|path| self.definer(user, path));
            imports.extend(used.filter(|used| used != user).map(|used| (user.clone(), used)));
        }
        imports
    }

    /// The module that defines what `path` names in `start`. None for an item of another crate.
    fn definer(&self, start: &ItemPath, path: &[String]) -> Option<ItemPath> {
        let mut here = start.clone();
        for (index, name) in path.iter().enumerate() {
            let child = [&here[..], std::slice::from_ref(name)].concat();
            match name.as_str() {
                "crate" => here.clear(),
                "super" => drop(here.pop()),
                "self" => {}
                _ if self.0.contains_key(&child) => here = child,
                _ => {
                    return match self.0[&here].aliases.get(name).filter(|it| it[0] != *name) {
                        Some(alias) => self.definer(&here, &[alias, &path[index + 1..]].concat()),
                        None => (index > 0).then_some(here),
                    };
                }
            }
        }
        Some(here)
    }
}

impl Module {
    fn scan(&mut self, mut tokens: &[TokenTree]) {
        while let [first, rest @ ..] = tokens {
            tokens = match first {
                TokenTree::Group(group) => {
                    self.scan(&tokens_of(group.stream()));
                    rest
                }
                _ if is_word(first, "use") => self.read_path(Vec::new(), rest, true),
                TokenTree::Ident(_) if after_colons(rest).is_some() => {
                    self.read_path(Vec::new(), tokens, false)
                }
                _ => rest,
            };
        }
    }

    /// Reads `a::b` or `a::{b, c::d}`, and gives the tokens that follow it.
    fn read_path<'t>(
        &mut self,
        mut path: ItemPath,
        tokens: &'t [TokenTree],
        is_use: bool,
    ) -> &'t [TokenTree] {
        match tokens {
            [TokenTree::Group(group), rest @ ..] if group.delimiter() == Delimiter::Brace => {
                for branch in tokens_of(group.stream()).split(|token| is_mark(token, ',')) {
                    self.read_path(path.clone(), branch, is_use);
                }
                rest
            }
            [TokenTree::Ident(name), rest @ ..] => {
                if name != "self" || path.is_empty() {
                    path.push(name.to_string());
                }
                if let Some(rest) = after_colons(rest) {
                    return self.read_path(path, rest, is_use);
                }
                if is_use {
                    self.aliases.insert(path.last().unwrap().clone(), path.clone());
                }
                self.paths.push(path);
                rest
            }
            _ => tokens,
        }
    }
}

fn tokens_of(stream: TokenStream) -> Vec<TokenTree> {
    stream.into_iter().collect()
}

fn after_colons(tokens: &[TokenTree]) -> Option<&[TokenTree]> {
    let (colons, rest) = tokens.split_at_checked(2)?;
    colons.iter().all(|token| is_mark(token, ':')).then_some(rest)
}

fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == word)
}

fn is_mark(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark)
}
