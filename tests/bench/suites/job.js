// The text that an agent reads in one whole job: it builds a small game, tests it, mends a fault,
// publishes it, and reuses it in another world.

import assert from "node:assert/strict";
import { Home } from "../../interop/support/home.js";
import { countTokens, servers } from "../baselines/index.js";
import { Server } from "../client.js";
import { compare, mapSides } from "../measure.js";

const BOARD = `local Board = {}
Board.__index = Board

local LINES = {
	{ 1, 2, 3 }, { 4, 5, 6 }, { 7, 8, 9 },
	{ 1, 4, 7 }, { 2, 5, 8 }, { 3, 6, 9 },
	{ 1, 5, 9 }, { 3, 5, 8 },
}

function Board.new()
	return setmetatable({ cells = {}, turn = "X", moves = 0 }, Board)
end

function Board:play(cell)
	assert(cell >= 1 and cell <= 9, "no such cell")
	assert(not self.cells[cell], "that cell is taken")
	self.cells[cell] = self.turn
	self.turn = if self.turn == "X" then "O" else "X"
	self.moves += 1
end

function Board:winner()
	for _, line in LINES do
		local mark = self.cells[line[1]]
		if mark and mark == self.cells[line[2]] and mark == self.cells[line[3]] then
			return mark
		end
	end
	return if self.moves == 9 then "draw" else nil
end

return Board
`;

const TESTS = `local Board = require("./init")

local function after(moves)
	local board = Board.new()
	for _, cell in moves do board:play(cell) end
	return board
end

return {
	["X goes first"] = function() assert(Board.new().turn == "X") end,
	["turns alternate"] = function() assert(after({ 1 }).turn == "O") end,
	["a new game has no winner"] = function() assert(Board.new():winner() == nil) end,
	["a taken cell is refused"] = function() assert(not pcall(after, { 1, 1 })) end,
	["a cell off the board is refused"] = function() assert(not pcall(after, { 10 })) end,
	["a row wins"] = function() assert(after({ 1, 4, 2, 5, 3 }):winner() == "X") end,
	["a column wins"] = function() assert(after({ 1, 2, 4, 5, 9, 8 }):winner() == "O") end,
	["a falling diagonal wins"] = function() assert(after({ 1, 2, 5, 3, 9 }):winner() == "X") end,
	["a rising diagonal wins"] = function() assert(after({ 3, 1, 5, 2, 7 }):winner() == "X") end,
}
`;

const PLAYER = `return function(board)
	for _, cell in { 5, 1, 3, 7, 9, 2, 4, 6, 8 } do
		if not board.cells[cell] then return cell end
	end
end
`;

const PLAYER_TESTS = `local Board, choose = require("../noughts"), require("./init")

return {
	["it opens in the centre"] = function() assert(choose(Board.new()) == 5) end,
	["it takes a corner next"] = function() assert(choose({ cells = { [5] = "X" } }) == 1) end,
	["it passes on a full board"] = function() assert(not choose({ cells = table.create(9, "X") })) end,
}
`;

const MATCH = `local board = require("/source/noughts").new()
while not board:winner() do board:play(require("/source/noughts_player")(board)) end
return board:winner()`;

const PUBLISH = (message) => ({ command: `zm add . && zm commit -m "${message}" && zm push` });

async function job(call) {
  const write = (path, content) => call("write_file", { path: `/source/${path}`, content });
  const enter = async (name) => {
    await call("world_create", { name, public: true });
    await call("world_connect", { name });
  };

  await call("auth_status");
  await call("zeromind_search", { q: "noughts and crosses" });
  await enter("Workshop");
  await write("noughts/init.luau", BOARD);
  await write(
    "noughts/README.md",
    "# Noughts\n\nThe rules of noughts and crosses, for two players.\n",
  );
  await write("noughts/init.test.luau", TESTS);
  assert.match(await call("luau_test", {}, { fails: true }), /a rising diagonal wins/);
  const mend = { old_string: "{ 3, 5, 8 }", new_string: "{ 3, 5, 7 }" };
  await call("edit_file", { path: "/source/noughts/init.luau", ...mend });
  await call("luau_test");
  const [rules] = (await call("bash", PUBLISH("Add the rules"))).match(/ast_\w+/);

  await write("noughts_player/init.luau", PLAYER);
  await write(
    "noughts_player/README.md",
    "# Player\n\nA computer player for noughts and crosses.\n",
  );
  await write("noughts_player/init.test.luau", PLAYER_TESTS);
  await write("noughts_player/asset.json", JSON.stringify({ dependencies: [rules] }));
  const { taskId } = JSON.parse(await call("execute", { code: `task.wait(1.2) ${MATCH}` }));
  assert.match(await call("wait", { id: taskId }), /"(X|O|draw)"/);
  await call("luau_test");
  await call("bash", PUBLISH("Add a player"));

  await enter("Arcade");
  const { hits } = JSON.parse(await call("zeromind_search", { q: "noughts and crosses" }));
  const player = hits.find((hit) => hit.display_name === "noughts_player").asset_guid;
  await call("zeromind_inspect", { target: "asset", guid: player });
  await call("zeromind_install", { guid: player });
  await call("luau_test");
  assert.match(await call("execute", { code: MATCH }), /"(X|O|draw)"/);
  await call("zeromind_engage", { action: "vote", target: "asset", guid: player, value: 1 });
}

export default async function (t, { peer }) {
  const tokens = (command) => async () => {
    const server = await Server.start(await Home.create(t), [...command, "serve", "--local"]);
    let read = "";
    await job(async (name, args = {}, { fails = false } = {}) => {
      const { content, isError = false } = await server.request("tools/call", {
        name,
        arguments: args,
      });
      const text = content.map((block) => block.text).join("");
      assert.equal(isError, fails, `${name}: ${text}`);
      read += text;
      return text;
    }).finally(() => server.stop());
    return countTokens(read);
  };
  await compare("results of building a game", mapSides(servers(peer), tokens), {
    unit: "tokens",
    rounds: 1,
  });
}
