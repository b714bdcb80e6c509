//! What holds for every generated file, however it was saved.

use fastrand::Rng;
use serde_json::{Value, json};
use zeromind_installers::edit::{Format, Step, markdown};

use crate::generate;

const SEEDS: std::ops::Range<u64> = 0..400;

fn entry() -> Value {
    json!({"command": "C:\\Program Files\\it's \"z\".exe", "args": ["serve"], "env": {"A": "é"}})
}

fn at() -> [Step; 2] {
    ["servers".into(), "zeromind".into()]
}

/// Calls `check` with a format, some settings, and a file that holds them.
fn for_each_config(check: impl Fn(Format, Value, &str)) {
    for format in [Format::Json, Format::Jsonc, Format::Json5, Format::Toml, Format::Yaml] {
        for mut rng in SEEDS.map(Rng::with_seed) {
            let settings = generate::settings(&mut rng);
            let text = generate::config(&mut rng, format, &settings);
            println!("{format:?} {text:?}");
            check(format, settings, &text);
        }
    }
}

fn assert_only_adds(before: &str, after: &str) {
    let mut remaining = after.chars();
    assert!(before.chars().all(|kept| remaining.any(|c| c == kept)), "{before:?}\n{after:?}");
    assert_eq!(before.starts_with('\u{feff}'), after.starts_with('\u{feff}'));
    if before.contains("\r\n") {
        assert!(!after.replace("\r\n", "").contains(['\r', '\n']), "{after:?}");
    }
}

#[test]
fn setting_adds_our_bytes_and_gives_the_same_settings_in_any_style() {
    for_each_config(|format, mut settings, before| {
        let after = format.set(before, &at(), &entry()).unwrap();
        assert_only_adds(before, &after);
        settings["servers"]["zeromind"] = entry();
        assert_eq!(format.get(&after, &[]).unwrap().value.unwrap(), settings);
        if format == Format::Json {
            assert_eq!(after.trim_start_matches('\u{feff}').parse::<Value>().unwrap(), settings);
        }
    });
}

#[test]
fn setting_twice_changes_nothing() {
    for_each_config(|format, _, before| {
        let once = format.set(before, &at(), &entry()).unwrap();
        assert_eq!(format.set(&once, &at(), &entry()).unwrap(), once);
    });
}

#[test]
fn removing_what_was_set_gives_back_the_bytes() {
    for_each_config(|format, settings, before| {
        let after = format.set(before, &at(), &entry()).unwrap();
        let added = if settings.get("servers").is_some() { 2 } else { 1 };
        assert_eq!(format.remove(&after, &at()[..added]).unwrap(), before, "from {after:?}");
    });
}

#[test]
fn fields_join_an_entry_of_the_users_and_leave_it_again() {
    for_each_config(|format, mut settings, before| {
        let Some(other) = settings.pointer_mut("/servers/other0") else { return };
        let at = ["servers".into(), "other0".into()];
        let after = format.set(before, &at, &entry()).unwrap();
        assert_only_adds(before, &after);
        other.as_object_mut().unwrap().extend(entry().as_object().unwrap().clone());
        assert_eq!(format.get(&after, &[]).unwrap().value.unwrap(), settings);

        settings["servers"].as_object_mut().unwrap().remove("other0");
        let rest = format.get(&format.remove(&after, &at).unwrap(), &[]).unwrap().value.unwrap();
        let servers = rest.get("servers").filter(|servers| !servers.is_null());
        assert_eq!(servers.unwrap_or(&json!({})), &settings["servers"]);
    });
}

#[test]
fn an_encoding_mark_and_line_ends_do_not_change_the_edit() {
    let plain = |text: &str| text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    for_each_config(|format, _, before| {
        let set = |text| format.set(text, &at(), &entry()).unwrap();
        assert_eq!(plain(&set(before)), set(&plain(before)));
    });
}

#[test]
fn an_item_joins_a_list_of_the_users_and_leaves_it_again() {
    for_each_config(|format, mut settings, before| {
        let Some(Value::Array(list)) = settings.get_mut("k0") else { return };
        let at = ["k0".into(), Step::Item(json!({"args": ["serve"]}))];
        let after = format.set(before, &at, &entry()).unwrap();
        assert_only_adds(before, &after);
        let Some(Value::Array(mut items)) = format.get(&after, &at[..1]).unwrap().value else {
            panic!("no list in {after:?}");
        };
        items.retain(|item| *item != entry());
        assert_eq!(&items, list);
        assert_eq!(format.get(&after, &at).unwrap().value, Some(entry()));
        assert_eq!(format.remove(&after, &at).unwrap(), before);
    });
}

#[test]
fn a_value_is_replaced_and_the_other_settings_stay() {
    for_each_config(|format, mut settings, before| {
        if settings.get("k1").is_none_or(Value::is_object) {
            return;
        }
        for value in [json!(["serve", "--local"]), json!("on"), json!([])] {
            let after = format.set(before, &["k1".into()], &value).unwrap();
            settings["k1"] = value;
            assert_eq!(format.get(&after, &[]).unwrap().value.unwrap(), settings);
        }
    });
}

#[test]
fn a_file_cut_anywhere_is_refused_or_edited_right() {
    for_each_config(|format, _, whole| {
        let cut = Rng::with_seed(whole.len() as u64).usize(..=whole.len());
        let before = &whole[..whole.floor_char_boundary(cut)];
        match format.set(before, &at(), &entry()) {
            Ok(after) => assert_eq!(format.get(&after, &at()).unwrap().value, Some(entry())),
            Err(refusal) => assert!(refusal.line <= before.lines().count() + 1),
        }
    });
}

#[test]
fn a_block_is_added_replaced_in_place_and_removed_exactly() {
    for mut rng in SEEDS.map(Rng::with_seed) {
        let before = generate::notes(&mut rng);
        let after = markdown::set(&before, "old\n\ntext\n").unwrap();
        assert!(after.starts_with(&before));
        assert_only_adds(&before, &after);
        assert_eq!(markdown::get(&after).unwrap().unwrap(), "old\n\ntext\n");
        assert_eq!(markdown::set(&after, "old\n\ntext\n").unwrap(), after);
        assert_eq!(markdown::set(&after, "new\n\ntext\n").unwrap(), after.replace("old", "new"));
        assert_eq!(markdown::remove(&after).unwrap(), before);
    }
}
