// Opens a scene of the current folder in the SuperSplat viewer, in headless Chromium, and prints
// what happened as JSON. The caller judges it.
//
// usage: node visit.js PLAN.json
//
// The plan has `content`, or else `page`, and any of the others:
//   content    a scene, to open in the viewer's stock page
//   page       a page of the folder, or "" for its index. It gets no options, and no other files.
//   collision  the file that the last four below need; with `page`, just true
//   viewport   its `width` and `height`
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

// No page keeps a handle on the viewer.
function withHandles(text) {
  return text
    .replace(
      /createViewer(?=\(\{ container: document)/,
      "((o) => (window.opening = createViewer(o)))",
    )
    .replace("const viewer = new Viewer(", "const viewer = window.inner = new Viewer(");
}

function contentOf(name, plan) {
  if (name === "settings.json" && plan.start) {
    const [x, y, z] = plan.start;
    return JSON.stringify({
      background: plan.background ? { color: plan.background } : {},
      camera: { position: [x, y, z], target: [x, y, z + 1] },
    });
  }
  const file = ("page" in plan ? [name] : [path.join(PAGES, name), name]).find(fs.existsSync);
  if (!file) return undefined;
  const content = fs.readFileSync(file);
  return /\.(html|js)$/.test(name) ? withHandles(content.toString()) : content;
}

function addressOf(plan) {
  if ("page" in plan) return encodeURIComponent(plan.page);
  const options = new URLSearchParams({
    content: plan.content,
    ...(plan.budget && { budget: plan.budget }),
    ...(plan.collision && { collision: plan.collision }),
  });
  return `?webgl&noui&noanim&nofx&${options}`;
}

function serve(plan, requests, released) {
  const server = http.createServer(async (request, response) => {
    const name =
      decodeURIComponent(new URL(request.url, "http://127.0.0.1").pathname.slice(1)) ||
      "index.html";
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
    const page = await browser.newPage({ viewport: plan.viewport ?? { width: 480, height: 300 } });
    page.setDefaultTimeout(180_000);
    page.on("pageerror", (error) => console.error(error));
    await page.goto(`http://127.0.0.1:${server.address().port}/${addressOf(plan)}`);
    await page.waitForFunction(() => window.opening);
    await page.evaluate(async () => void (window.viewer = await window.opening));
    await page.waitForFunction(
      (collides) => window.viewer.state.loaded && (!collides || window.viewer.state.hasCollision),
      plan.collision,
    );
    if ("page" in plan) {
      await page.screenshot({ path: "page.png" });
      // The buttons have colours too.
      await page.addStyleTag({ content: ".sse-ui { display: none }" });
    }
    const png = await page.screenshot({ path: "picture.png" });
    const colours = await page.evaluate(countColours, [...png]);
    if (plan.withholds) {
      const first = await page.evaluate(splatsDrawn);
      release();
      await page.evaluate(waitForStreaming, first);
      await page.screenshot({ path: "refined.png" });
      return { colours, requests, splats: [first, await page.evaluate(splatsDrawn)] };
    }
    const mode = await page.evaluate(() => window.viewer.state.cameraMode);
    return { colours, requests, mode, ...(plan.collision && (await page.evaluate(act, plan))) };
  } finally {
    await browser.close();
    server.close();
  }
}

visit(JSON.parse(fs.readFileSync(process.argv[2]))).then((seen) =>
  console.log(JSON.stringify(seen)),
);
