// Times calls as a plain Playwright script would make them, in one signed-in browser and with no pauses, for `evals/speed`.
import { createRequire } from "node:module";

const { chromium } = createRequire(import.meta.url)("playwright-core");

/** Each call is {tool, answer, steps(page)}. Prints a JSON line for each that has sent its write or shown its answer. */
export async function time(app, signIn, calls) {
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium", args: ["--disable-gpu", "--disable-quic"] });
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
  const writes = [];
  page.setDefaultTimeout(8000);
  page.on("dialog", (dialog) => dialog.accept());
  page.on("request", (request) => request.method() === "GET" || writes.push(request));
  await page.goto(app.url);
  await signIn(page);
  const home = page.url();
  for (const { tool, answer, steps } of calls) {
    writes.length = 0;
    const start = performance.now();
    try {
      await page.goto(home);
      await steps(page);
      await Promise.all(writes.map((request) => request.response()));
      await page.waitForLoadState();
      if (answer) await page.waitForFunction((text) => [document.body.innerText, ...[...document.querySelectorAll("input")].map((field) => field.value)].join().includes(text), answer);
      if (answer || writes.length) console.log(JSON.stringify({ tool, seconds: (performance.now() - start) / 1000 }));
      await page.waitForTimeout(300);
    } catch (error) {
      console.error(`the script failed at ${tool}: ${error.message.slice(0, 200)}`);
    }
  }
  await browser.close();
}
