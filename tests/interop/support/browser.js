import { join } from "node:path";
import { chromium } from "playwright-core";
import { cacheFolder, systemProgram } from "./packages.js";

/** Gives `use` a page in headless Chromium, which can reach only loopback. */
export async function withPage(home, use) {
  const browser = await chromium.launch({
    executablePath: systemProgram("chromium"),
    // Chromium takes its proxy from these variables, as the harnesses do.
    env: home.env,
    args: ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
  try {
    const page = await browser.newPage({ viewport: { width: 960, height: 640 } });
    page.setDefaultTimeout(120_000);
    return await use(page);
  } finally {
    await browser.close();
  }
}

/** Keeps a picture of the page in the cache, for a person to look at. */
export function screenshot(page, name) {
  return page.screenshot({ path: join(cacheFolder("screenshots"), `${name}.png`), fullPage: true });
}
