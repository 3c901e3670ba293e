// What visit.js runs in the viewer's page. Each function travels there alone.

async function countColours(png) {
  const picture = await createImageBitmap(new Blob([new Uint8Array(png)]));
  const canvas = new OffscreenCanvas(picture.width, picture.height).getContext("2d");
  canvas.drawImage(picture, 0, 0);
  const { data } = canvas.getImageData(0, 0, picture.width, picture.height);
  return new Set(new Uint32Array(data.buffer).map((pixel) => pixel & 0xf0f0f0)).size;
}

function splatsDrawn() {
  return window.viewer.app.renderer._gsplatCount;
}

// Until it draws more splats than `before`, and loads no more.
function waitForStreaming(before) {
  const { app } = window.viewer;
  return new Promise((resolve) => {
    app.systems.gsplat.on("frame:ready", (camera, layer, isReady, loading) => {
      if (isReady && loading === 0 && app.renderer._gsplatCount > before) resolve();
    });
    app.renderNextFrame = true;
  });
}

function act({ walks = [], rays = [], route = [], wander = { seconds: 0 } }) {
  const { viewer } = window;
  const { collision } = window.inner.inputController;
  const camera = viewer.app.root.findComponent("camera").entity;
  const eye = () => camera.getPosition().toArray();
  const cast = (ray) => {
    const hit = collision.queryRay(...ray);
    return hit && [hit.x, hit.y, hit.z];
  };
  const hold = ([x, z], frames) => {
    const { right, forward } = camera;
    viewer.setMoveInput(x * right.x + z * right.z, x * forward.x + z * forward.z);
    for (let frame = 0; frame < frames; ++frame) viewer.app.fire("update", 1 / 60);
    return eye();
  };
  const restart = () => {
    viewer.resetCamera();
    return hold([0, 0], 120);
  };

  const walkLeg = (heading) => {
    const stop = hold(heading, 600);
    const later = hold(heading, 120);
    return { stop, later, floor: cast([...later, 0, -1, 0, 10]) };
  };
  const goTo = ([x, , z]) => {
    for (let frame = 0; frame < 1200; ++frame) {
      const way = [x - eye()[0], z - eye()[2]];
      const distance = Math.hypot(...way);
      if (distance < 0.05) break;
      hold(
        way.map((part) => part / Math.max(distance, 0.5)),
        1,
      );
    }
    return hold([0, 0], 60);
  };

  // How deep the capsule is in a solid, and the highest ground under the viewer's five probes.
  const observe = () => {
    const [x, y, z] = eye();
    const push = { x: 0, y: 0, z: 0 };
    const touches = collision.queryCapsule(x, y - 0.55, z, 0.55, 0.2, push);
    const grounds = [
      [0, 0],
      [0.2, 0],
      [-0.2, 0],
      [0, 0.2],
      [0, -0.2],
    ].map(([dx, dz]) => cast([x + dx, y - 1.3, z + dz, 0, -1, 0, 10])?.[1] ?? -1e9);
    return {
      eye: [x, y, z],
      depth: touches ? Math.hypot(push.x, push.y, push.z) : 0,
      ground: Math.max(...grounds),
    };
  };
  const roam = ({ seed, seconds }) => {
    const random = () => (seed = (seed * 48271 + 11) % 2147483647) / 2147483647;
    const track = [];
    while (track.length < 60 * seconds) {
      const angle = 2 * Math.PI * random();
      for (let frames = 30 + 200 * random(); frames > 0; --frames) {
        hold([Math.cos(angle), Math.sin(angle)], 1);
        track.push(observe());
      }
    }
    return track.slice(0, 60 * seconds);
  };

  const seen = { walkAllowed: viewer.state.walkAllowed };
  viewer.state.cameraMode = "walk";
  seen.start = hold([0, 0], 120);
  seen.route = route.map(goTo);
  seen.walks = walks.map((legs) => restart() && legs.map(walkLeg));
  restart();
  return { ...seen, wander: roam(wander), rays: rays.map(cast) };
}

module.exports = { act, countColours, splatsDrawn, waitForStreaming };
