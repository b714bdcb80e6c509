import { mkdirSync, writeFileSync } from "node:fs";
import { time } from "./measure.js";

/** Writes `count` files of `bytes` each in `home`. Gives a function that times their upload by a server. */
export function timedUpload(home, count, bytes) {
  const folder = home.path(`${count}-${bytes}`);
  mkdirSync(folder);
  for (let n = 0; n < count; n++) writeFileSync(`${folder}/${n}.bin`, Buffer.alloc(bytes, `${n}`));
  return (server) =>
    time(() => server.call("upload_file", { local_path: folder, vfs_path: "/source/a" }));
}
