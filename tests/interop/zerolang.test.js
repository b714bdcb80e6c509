// The whole loop against the real ZeroLang compiler, which no registry has.

import assert from "node:assert/strict";
import { connect } from "./support/client.js";
import { Home } from "./support/home.js";
import { test } from "./support/test.js";

const BROKEN = `pub fn main(world: World) -> Void raises {
    let lives: i32 = 3
    lives = 2
    check world.out.write("hit")
}
`;

test("the real compiler advises on a broken program, and builds our example into a tool", async (t) => {
  const { ZEROMIND_ZERO_BIN, PATH } = process.env;
  if (!ZEROMIND_ZERO_BIN) return t.skip("ZEROMIND_ZERO_BIN is not set");
  const home = await Home.create(t);
  Object.assign(home.env, {
    ZEROMIND_ZERO_BIN,
    ZEROMIND_TOOLSETS: "default,zerolang",
    PATH: `${home.env.PATH}:${PATH}`,
  });
  const { client, call } = await connect(t, home, new URL(home.env.ZEROMIND_ISSUER));
  const tool = { name: "receipt", description: "Says what it was given." };

  const refused = await client.callTool({
    name: "zero_register",
    arguments: { ...tool, source: BROKEN },
  });
  const { error, diagnostics, example: source } = JSON.parse(refused.content[0].text);
  assert.equal(error, "check_failed");
  const [{ code, line, repair }] = diagnostics;
  assert.deepEqual([code, line], ["TYP009", 3]);
  assert.match(repair.summary, /var/);
  assert.equal((await call("zero_explain", { code })).code, code);
  assert.equal((await call("zero_fix", { source: BROKEN })).fixes[0].id, repair.id);
  assert.equal((await call("zero_check", { source: BROKEN.replace("let", "var") })).ok, true);

  const { functions } = await call("zero_graph", { source });
  // The example writes only inside an `if`.
  assert.match(functions.find(({ name }) => name === "main").calls.join(), /write/);
  assert.match((await call("zero_manual", { module: "std" })).content, /^std\.json$/m);
  assert.ok((await call("zero_size", { source })).sections.length > 0);
  const { path } = await call("zero_build", { source });
  assert.equal((await home.run(path, ["7"])).stdout, '{"received":7}');

  await call("zero_register", { ...tool, source });
  assert.ok((await client.listTools()).tools.some(({ name }) => name === tool.name));
  assert.deepEqual(await call(tool.name, { level: "año" }), { received: { level: "año" } });
});
