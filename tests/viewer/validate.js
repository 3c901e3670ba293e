// Prints the Khronos validator's findings for a GLB, as JSON.
//
// usage: node validate.js FILE.glb
const fs = require("node:fs");
const validator = require("gltf-validator");

validator
  .validateBytes(new Uint8Array(fs.readFileSync(process.argv[2])))
  .then((report) => console.log(JSON.stringify(report.issues)));
