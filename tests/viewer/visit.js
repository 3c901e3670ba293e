// Opens a scene of the current folder in the SuperSplat viewer, in headless Chromium, and prints
// what happened as JSON. The caller judges it.
//
// usage: node visit.js PLAN.json
//
// The plan has `content`, `collision`, the eye's `start`, `walks` and `rays`. Each walk starts
// anew, and is a list of legs [x, z]: a heading in the world, held until the walker has stopped.
const fs = require("node:fs");
const http = require("node:http");
const path = require("node:path");
const { chromium } = require("playwright-core");

const PAGES = path.join(process.env.NODE_PATH, "@playcanvas/supersplat-viewer/public");
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };
// The stock page keeps no handle on the viewer.
const HANDLES = {
  "index.html": ["createViewer({ container", "window.opening = createViewer({ container"],
  "index.js": ["const viewer = new Viewer(", "const viewer = window.inner = new Viewer("],
};

function contentOf(name, plan) {
  if (name === "settings.json") {
    const [x, y, z] = plan.start;
    return JSON.stringify({
      background: {},
      camera: { position: [x, y, z], target: [x, y, z + 1] },
    });
  }
  if (name in HANDLES)
    return fs.readFileSync(path.join(PAGES, name), "utf8").replace(...HANDLES[name]);
  const file = [name, path.join(PAGES, name)].find(fs.existsSync);
  return file && fs.readFileSync(file);
}

function serve(plan) {
  const server = http.createServer((request, response) => {
    const name = path.basename(new URL(request.url, "http://127.0.0.1").pathname);
    const content = contentOf(name, plan);
    response.writeHead(content ? 200 : 404, {
      "content-type": TYPES[path.extname(name)] ?? "application/octet-stream",
    });
    response.end(content);
  });
  return new Promise((resolve) => server.listen(0, "127.0.0.1", () => resolve(server)));
}

// These run in the page.

async function countColours(png) {
  const picture = await createImageBitmap(new Blob([new Uint8Array(png)]));
  const canvas = new OffscreenCanvas(picture.width, picture.height).getContext("2d");
  canvas.drawImage(picture, 0, 0);
  const pixels = new Uint32Array(
    canvas.getImageData(0, 0, picture.width, picture.height).data.buffer,
  );
  return new Set(pixels.map((pixel) => pixel & 0xf0f0f0)).size;
}

function act(plan) {
  const { viewer } = window;
  const { collision } = window.inner.inputController;
  const eye = () => viewer.app.root.findComponent("camera").entity.getPosition().toArray();
  const cast = (ray) => {
    const hit = collision.queryRay(...ray);
    return hit && [hit.x, hit.y, hit.z];
  };
  const hold = ([x, z], seconds) => {
    viewer.setMoveInput(-x, z);
    for (let frame = 0; frame < 60 * seconds; ++frame) viewer.app.fire("update", 1 / 60);
    return eye();
  };
  const walkLeg = (heading) => {
    const stop = hold(heading, 10);
    const later = hold(heading, 2);
    return { stop, later, floor: cast([...later, 0, -1, 0, 10]) };
  };
  viewer.state.cameraMode = "walk";
  hold([0, 0], 2);
  const walks = plan.walks.map((legs) => {
    viewer.resetCamera();
    hold([0, 0], 2);
    return legs.map(walkLeg);
  });
  return { walkAllowed: viewer.state.walkAllowed, walks, rays: plan.rays.map(cast) };
}

async function visit(plan) {
  const server = await serve(plan);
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
        new URLSearchParams({ content: plan.content, collision: plan.collision }),
    );
    await page.waitForFunction(() => window.opening);
    await page.evaluate(async () => void (window.viewer = await window.opening));
    await page.waitForFunction(
      () => window.viewer.state.loaded && window.viewer.state.hasCollision,
    );
    const png = await page.screenshot({ path: "picture.png" });
    const colours = await page.evaluate(countColours, [...png]);
    return { colours, ...(await page.evaluate(act, plan)) };
  } finally {
    await browser.close();
    server.close();
  }
}

visit(JSON.parse(fs.readFileSync(process.argv[2]))).then((seen) =>
  console.log(JSON.stringify(seen)),
);
