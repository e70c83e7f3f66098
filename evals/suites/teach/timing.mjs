// Times lessons as a plain Playwright script would do them, with no pauses. `evals/speed` sets TIMING to "cold" or "warm".
import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";

const { chromium } = createRequire(import.meta.url)("playwright-core");

/** Each lesson is {task, tool, proof, answer, steps(page)}. Prints a JSON line for each, with no seconds if the script failed. */
export async function time(app, signIn, lessons) {
  const open = async () => {
    const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium", args: ["--disable-gpu", "--disable-quic"] });
    const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
    const writes = [];
    page.setDefaultTimeout(8000);
    page.on("dialog", (dialog) => dialog.accept());
    page.on("request", (request) => request.method() === "GET" || writes.push(request));
    await page.goto(app.url);
    await signIn(page);
    return { browser, page, writes, home: page.url() };
  };
  const warm = process.env.TIMING === "warm" ? await open() : undefined;
  for (const { task, tool, proof, answer, steps } of lessons) {
    const start = performance.now();
    const { browser, page, writes, home } = warm ?? (await open());
    let seconds;
    try {
      if (warm) await page.goto(home);
      await steps(page);
      await Promise.all(writes.splice(0).map((request) => request.response()));
      await page.waitForLoadState();
      if (answer) await page.waitForFunction((text) => [document.body.innerText, ...[...document.querySelectorAll("input")].map((field) => field.value)].join().includes(text), answer);
      seconds = (performance.now() - start) / 1000;
      await page.waitForTimeout(300);
    } catch (error) {
      console.error(error.message.slice(0, 200));
    }
    const isDone = execFileSync("sqlite3", ["-readonly", "-cmd", ".timeout 9000", app.database, proof], { encoding: "utf8" }).trim() === "1";
    console.log(JSON.stringify({ task, tool, proof, answer, seconds: isDone ? seconds : undefined }));
    if (!warm) await browser.close();
  }
  await warm?.browser.close();
}
