// Bundles the page into target/playground, and serves that folder on loopback.

import { cp } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { context } from "esbuild";

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const outdir = path("../../target/playground");

await cp(path("../dist/generated/rulemend.wasm"), `${outdir}/generated/rulemend.wasm`);
const page = await context({
  entryPoints: ["index.html", "page.css", "page.ts"].map(path),
  loader: { ".html": "copy" },
  outdir,
  bundle: true,
  format: "esm",
  minify: true,
});
await page.rebuild();
const { port } = await page.serve({
  host: "127.0.0.1",
  servedir: outdir,
  ...(process.env.PORT && { port: Number(process.env.PORT) }),
});
console.log(`The playground is at http://127.0.0.1:${port}/`);
