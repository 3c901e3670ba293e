// Opens a scene of the current folder in the SuperSplat viewer, in headless Chromium, and prints
// what happened as JSON. The caller judges it.
//
// usage: node visit.js PLAN.json
//
// The plan has `content`, and any of these:
//   collision  the file that the last four below need
//   start      the eye, in place of the folder's settings.json
//   background red, green and blue, with `start`
//   budget     in millions of splats
//   withholds  a pattern of files that are sent only after picture.png is taken. When the viewer has
//              all that it wants, refined.png follows.
//   walks      each starts anew, and is a list of legs [x, z]: a heading, held until the walker stops
//   route      places to walk to in turn
//   wander     the `seed` and `seconds` of a random walk
//   rays       each [x, y, z, dx, dy, dz, farthest]
const fs = require("node:fs");
const http = require("node:http");
const path = require("node:path");
const { chromium } = require("playwright-core");
const { act, countColours, splatsDrawn, waitForStreaming } = require("./in_page");

const PAGES = path.join(process.env.NODE_PATH, "@playcanvas/supersplat-viewer/public");
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };
// The stock page keeps no handle on the viewer.
const HANDLES = {
  "index.html": ["createViewer({ container", "window.opening = createViewer({ container"],
  "index.js": ["const viewer = new Viewer(", "const viewer = window.inner = new Viewer("],
};

function contentOf(name, plan) {
  if (name === "settings.json" && plan.start) {
    const [x, y, z] = plan.start;
    return JSON.stringify({
      background: plan.background ? { color: plan.background } : {},
      camera: { position: [x, y, z], target: [x, y, z + 1] },
    });
  }
  if (name in HANDLES)
    return fs.readFileSync(path.join(PAGES, name), "utf8").replace(...HANDLES[name]);
  const file = [name, path.join(PAGES, name)].find(fs.existsSync);
  return file && fs.readFileSync(file);
}

function serve(plan, requests, released) {
  const server = http.createServer(async (request, response) => {
    const name = new URL(request.url, "http://127.0.0.1").pathname.slice(1);
    requests.push(name);
    if (plan.withholds && name.match(plan.withholds)) await released;
    const content = contentOf(name, plan);
    response.writeHead(content ? 200 : 404, {
      "content-type": TYPES[path.extname(name)] ?? "application/octet-stream",
    });
    response.end(content);
  });
  return new Promise((resolve) => server.listen(0, "127.0.0.1", () => resolve(server)));
}

async function visit(plan) {
  const requests = [];
  let release;
  const server = await serve(plan, requests, new Promise((resolve) => (release = resolve)));
  const browser = await chromium.launch({
    executablePath: "/usr/bin/chromium",
    args: [
      "--no-sandbox",
      "--disable-quic",
      "--use-angle=swiftshader",
      "--enable-unsafe-swiftshader",
    ],
  });
  try {
    const page = await browser.newPage({ viewport: { width: 480, height: 300 } });
    page.setDefaultTimeout(180_000);
    page.on("pageerror", (error) => console.error(error));
    await page.goto(
      `http://127.0.0.1:${server.address().port}/index.html?webgl&noui&noanim&nofx&` +
        new URLSearchParams({
          content: plan.content,
          ...(plan.budget && { budget: plan.budget }),
          ...(plan.collision && { collision: plan.collision }),
        }),
    );
    await page.waitForFunction(() => window.opening);
    await page.evaluate(async () => void (window.viewer = await window.opening));
    await page.waitForFunction(
      (collides) => window.viewer.state.loaded && (!collides || window.viewer.state.hasCollision),
      plan.collision,
    );
    const png = await page.screenshot({ path: "picture.png" });
    const colours = await page.evaluate(countColours, [...png]);
    if (plan.withholds) {
      const first = await page.evaluate(splatsDrawn);
      release();
      await page.evaluate(waitForStreaming, first);
      await page.screenshot({ path: "refined.png" });
      return { colours, requests, splats: [first, await page.evaluate(splatsDrawn)] };
    }
    return { colours, ...(plan.collision && (await page.evaluate(act, plan))) };
  } finally {
    await browser.close();
    server.close();
  }
}

visit(JSON.parse(fs.readFileSync(process.argv[2]))).then((seen) =>
  console.log(JSON.stringify(seen)),
);
