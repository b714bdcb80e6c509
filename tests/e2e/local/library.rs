use super::*;

const VOXELS: &str = r#"{"tags": ["Stone"], "license": "0BSD", "capabilities": ["quarry.dig"],
    "provides_schema": ["quarry/block/v1"], "description": "Basalt columns."}"#;
const LAVA: &str = r#"{"kind": "shader", "tags": ["stone"], "conforms_to": ["quarry/block/v1"]}"#;

async fn quarry() -> (Stack, Install, String) {
    let (stack, owner) = owner().await;
    let long = format!("{}-- erodes basalt\n", "local x = 1\n".repeat(100));
    let files = [
        ("VoxelCliff/init.luau", "return 'granite'"),
        ("VoxelCliff/asset.json", VOXELS),
        ("basalt/init.luau", "return 2"),
        ("basalt/README.md", "# Basalt\n\nCools into hexagons."),
        ("lava/flow.wgsl", &long),
        ("lava/asset.json", LAVA),
    ];
    let world = publish(&owner, "Old Quarry", true, &files).await;
    (stack, owner, world)
}

#[tokio::test]
async fn search_ranks_filters_and_pages() {
    let (_stack, owner, _) = quarry().await;
    for (query, names) in [
        ("q=basalt", &["basalt", "VoxelCliff", "lava"][..]),
        ("q=basalt&limit=1&offset=1", &["VoxelCliff"]),
        ("q=cliffs", &["VoxelCliff"]),
        ("q=hexagon", &["basalt"]),
        ("q=hexag", &["basalt"]),
        ("q=the+basalt+and+granite", &["VoxelCliff"]),
        ("q=granite+unobtainium", &["VoxelCliff"]),
        ("q=basalt&kind=shader", &["lava"]),
        ("q=basalt&lang=luau&tag=stone", &["VoxelCliff"]),
        ("lang=wgsl", &["lava"]),
        ("tag=STONE&sort=new", &["lava", "VoxelCliff"]),
        ("license=0BSD", &["VoxelCliff"]),
        ("capability=quarry.dig", &["VoxelCliff"]),
        ("conforms_to=quarry/block/v1", &["lava"]),
        ("provides_schema=quarry/block/v1", &["VoxelCliff"]),
        ("q=unobtainium", &[]),
    ] {
        assert_eq!(found(&owner, query).await, names, "{query}");
    }
    let page = owner.get("/v1/discover?q=basalt&limit=2&offset=9&lean=true").await;
    let empty =
        json!({ "hits": [], "total": 3, "limit": 2, "offset": 9, "ranking": { "mode": "bm25" } });
    assert_eq!(page, empty);
    assert_eq!(owner.get("/v1/discover").await["ranking"]["mode"], "structured");
    for field in ["sort", "limit", "chunks_per_hit"] {
        refused(
            &owner,
            &format!("GET /v1/discover?{field}=-1"),
            NO_BODY,
            400,
            &format!("bad parameter {field}"),
        )
        .await;
    }
    for query in [
        "discover?kind=modules",
        "discover/worlds?kind=Module",
        "discover?kind=world",
        "feed?asset_kind=x",
    ] {
        // Any word may be a type.
        let page = owner.get(&format!("/v1/{query}")).await;
        assert_eq!(
            *["hits", "worlds", "items"].iter().find_map(|list| page.get(list)).unwrap(),
            json!([]),
            "{query}: {page}"
        );
    }
    refused(&owner, "GET /v1/feed?cursor=x", NO_BODY, 400, "pass the next_cursor").await;
    refused(&owner, "GET /v1/discover?chunks_per_hit=11", NO_BODY, 400, "1 to 10").await;
}

#[tokio::test]
async fn matched_chunks_show_where_the_words_are() {
    let (_stack, owner, _) = quarry().await;
    let chunks = owner.get("/v1/discover?q=eroding").await["hits"][0]["matched_chunks"].take();
    assert_eq!(column(&chunks, "path"), ["flow.wgsl"]);
    let lines = text(&chunks[0]["text"]).lines().position(|line| line == "-- erodes basalt");
    assert_eq!(chunks[0]["start_line"], 101 - lines.unwrap());

    for (option, count) in [("chunks_per_hit=3", 3), ("include_matched_chunks=false", 0)] {
        let page = owner.get(&format!("/v1/discover?q=local&kind=shader&{option}")).await;
        assert_eq!(column(&page["hits"][0]["matched_chunks"], "text").len(), count);
    }
}

#[tokio::test]
async fn a_hit_quotes_a_test_only_if_nothing_else_matches() {
    let (_stack, owner) = owner().await;
    let files = [("lamp/init.luau", "return 'wick'"), ("lamp/a.test.luau", "-- A wick smoulders.")];
    publish(&owner, "Lamps", true, &files).await;
    for (word, quoted) in [("wick", "init.luau"), ("smoulders", "a.test.luau")] {
        let page = owner.get(&format!("/v1/discover?q={word}")).await;
        assert_eq!(column(&page["hits"][0]["matched_chunks"], "path"), [quoted]);
    }
}

#[tokio::test]
async fn no_query_is_read_as_search_syntax() {
    let (_stack, owner, _) = quarry().await;
    assert_eq!(found(&owner, "q=basalt+NOT+granite").await[0], "VoxelCliff");
    assert_eq!(found(&owner, "q=name:granite").await[0], "VoxelCliff");
    assert!(found(&owner, "q=*").await.is_empty());

    let pieces =
        ["%22", "*", "(", ")", "+OR+", "NEAR", ":", "^", "-", "'", "%00", "%7B", "é", "ab", "ⓐ"];
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..40 {
        let q: String = (0..random.usize(1..8)).map(|_| random.choice(pieces).unwrap()).collect();
        for route in ["search", "feed"] {
            owner.get(&format!("/v1/{route}?q={q}")).await;
        }
    }
}

#[tokio::test]
async fn votes_and_pulls_decide_the_sorts() {
    let (_stack, owner, world) = quarry().await;
    let (cliff, basalt) = (guid_of(&owner, "cliff").await, guid_of(&owner, "basalt").await);
    owner.post(&format!("/v1/assets/{cliff}/vote"), NO_BODY).await;
    owner.post(&format!("/v1/worlds/{world}/pulls"), json!({ "asset_guid": basalt })).await;
    for (sort, first) in [("top", "VoxelCliff"), ("popular", "basalt"), ("new", "lava")] {
        assert_eq!(found(&owner, &format!("sort={sort}")).await[0], first);
        assert_eq!(found(&owner, &format!("sort={sort}&q=basalt")).await[0], first);
    }
    assert_eq!(found(&owner, "sort=hot").await[2], "lava");
    let top = owner.get("/v1/discover/top-by-kind?kind=module&limit=1").await;
    assert_eq!(column(&top["assets"], "asset_guid"), [cliff]);
}

#[tokio::test]
async fn every_scope_answers_from_the_library() {
    let (_stack, owner, world) = quarry().await;
    owner.create_world("Granite", false).await;
    for (query, names) in [
        ("q=old+quarry", &["Old Quarry"][..]),
        ("q=granite", &["Granite", "Old Quarry"]),
        ("q=granite&kind=shader", &["Old Quarry"]),
        ("sort=new", &["Granite", "Old Quarry", "starters"]),
    ] {
        let page = owner.get(&format!("/v1/discover/worlds?{query}")).await;
        assert_eq!(column(&page["worlds"], "name"), names, "{query}");
    }
    let both = owner.get("/v1/search?q=hexagons").await;
    assert_eq!(column(&both["worlds"], "guid"), [world]);
    assert_eq!(column(&both["assets"], "display_name"), ["basalt"]);
    refused(&owner, "GET /v1/search", NO_BODY, 400, "needs q").await;

    let similar = format!("/v1/discover/similar/{}", guid_of(&owner, "lava").await);
    assert_eq!(column(&owner.get(&similar).await["hits"], "display_name"), ["VoxelCliff"]);
    let kinds = owner.get("/v1/discover/kinds").await;
    assert_eq!(kinds["kinds"][1], json!({ "kind": "shader", "count": 1 }));
    let capabilities = json!({ "capabilities": [{ "capability": "quarry.dig", "count": 1 }] });
    assert_eq!(owner.get("/v1/discover/capabilities?prefix=qu").await, capabilities);
    let schemas = json!({ "schemas": [{ "schema": "quarry/block/v1", "count": 2 }] });
    assert_eq!(owner.get("/v1/schemas?prefix=quarry/").await, schemas);
    assert_eq!(owner.get("/v1/schemas?prefix=%25").await, json!({ "schemas": [] }));
}

#[tokio::test]
async fn the_feed_pages_through_worlds_and_assets() {
    let (stack, owner, _) = quarry().await;
    let first = owner.get("/v1/feed?q=basalt&sort=new&limit=3").await;
    assert_eq!(column(&first["items"], "type"), ["asset"; 3]);
    let next = format!("/v1/feed?q=basalt&sort=new&limit=3&cursor={}", text(&first["next_cursor"]));
    let last = owner.get(&next).await;
    assert_eq!(column(&last["items"], "name"), ["Old Quarry"]);
    assert!(last["next_cursor"].is_null());

    alter(&stack, "UPDATE assets SET updated = updated - 2 * 86400000 WHERE name <> 'basalt'");
    for (query, field, names) in [
        ("kind=world", "name", &["Old Quarry", "starters"][..]),
        ("asset_kind=shader", "display_name", &["lava"]),
        ("kind=asset&window=day", "display_name", &["basalt"]),
    ] {
        assert_eq!(column(&owner.get(&format!("/v1/feed?{query}")).await["items"], field), names);
    }
}

#[tokio::test]
async fn inspect_follows_dependencies_and_schemas() {
    let (_stack, owner, world) = quarry().await;
    let needs = |guid: &str| json!({ "dependencies": [guid] }).to_string();
    let mut session = owner.attach(&world).await;
    let lava = guid_of(&owner, "lava").await;
    push(&mut session, &[("vent/asset.json", &needs(&lava))]).await;
    let vent = guid_of(&owner, "vent").await;
    push(&mut session, &[("volcano/asset.json", &needs(&vent))]).await;
    let volcano = guid_of(&owner, "volcano").await;

    for (path, list, names) in [
        (format!("assets/{volcano}/children"), "children", &["vent"][..]),
        (format!("assets/{volcano}/children?kind=shader"), "children", &[]),
        (format!("assets/{volcano}/closure"), "closure", &["vent", "lava"]),
        (format!("assets/{volcano}/closure?depth=1"), "closure", &["vent"]),
        (format!("assets/{vent}/closure?conforms=true"), "closure", &["lava", "VoxelCliff"]),
        (format!("assets/{lava}/dependents"), "dependents", &["vent"]),
        (format!("worlds/{world}/contents?sort=new&limit=1&offset=1"), "assets", &["vent"]),
        (format!("worlds/{world}/published?kind=shader"), "assets", &["lava"]),
    ] {
        let reply = owner.get(&format!("/v1/{path}")).await;
        assert_eq!(column(&reply[list], "display_name"), names, "{path}");
    }
    let detail = owner.get(&format!("/v1/assets/{}", guid_of(&owner, "basalt").await)).await;
    assert_eq!(detail["readme"], "# Basalt\n\nCools into hexagons.");
    assert_eq!(column(&detail["files"], "path"), ["README.md", "init.luau"]);
}
