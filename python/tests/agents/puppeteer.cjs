// Puppeteer assigns a ticket in a browser of its own, while `trodden record` watches.
const { execSync, spawn } = require("node:child_process");
const { once } = require("node:events");
const puppeteer = require("puppeteer-core");

async function main(url, task) {
  const found = execSync("command -v chromium || command -v chromium-browser || command -v google-chrome").toString().trim();
  const args = ["--disable-component-update", ...(process.getuid?.() === 0 ? ["--no-sandbox"] : [])];
  const browser = await puppeteer.launch({ executablePath: found, args });
  const flags = ["--cdp", browser.wsEndpoint(), "--task", task, "--check", "true", "--json"];
  const recording = spawn(process.env.TRODDEN_PROGRAM, ["record", ...flags], { stdio: ["pipe", "inherit", "pipe"] });
  try {
    await once(recording.stderr, "data");
    const page = await browser.newPage();
    const follow = (name) => Promise.all([page.waitForNavigation(), page.locator(`::-p-aria(${name})`).click()]);
    await page.goto(url);
    await page.type("#id_username", "admin");
    await page.type("#id_password", process.env.TRODDEN_SECRET_PASSWORD);
    await follow('Log in[role="button"]');
    await follow('Tickets[role="link"]');
    await follow('Search is slow[role="link"]');
    await page.select("#id_assignee", await page.$eval("#id_assignee", (list) => [...list.options].find((option) => option.text === "carol").value));
    await follow('Save[role="button"]');
  } finally {
    recording.stdin.end("\n");
    await once(recording, "exit");
    await browser.close();
  }
}

main(...process.argv.slice(2));
