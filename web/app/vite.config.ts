import { svelte } from "@sveltejs/vite-plugin-svelte";
import { join } from "node:path";
import { defineConfig } from "vite";

const here = (path: string) => join(import.meta.dirname, path);

// Two sites from one source: the whole app for `airlock dev`, and the moderators' console alone.
// The first build has both, so that the example forum can serve the console as it is.
export default defineConfig(({ mode }) => ({
  root: here(mode === "console" ? "console" : "."),
  base: "./",
  plugins: [svelte({ configFile: here("svelte.config.js") })],
  resolve: { alias: { "airlock-client": here("../client/src/index.ts") } },
  build: {
    emptyOutDir: true,
    modulePreload: false,
    cssCodeSplit: false,
    license: { fileName: "licenses.txt" },
    ...(mode === "console"
      ? { outDir: here("dist/console") }
      : {
          // This build is committed, so its names carry no hashes.
          outDir: here("../../devkit/static"),
          rolldownOptions: {
            input: { index: here("index.html"), console: here("console/index.html") },
            // unzipit loads this only under Node.js.
            external: ["node:worker_threads"],
            output: {
              entryFileNames: "[name].js",
              chunkFileNames: ({ isDynamicEntry }) => (isDynamicEntry ? "centrifuge.js" : "app.js"),
              assetFileNames: "[name][extname]",
            },
          },
        }),
  },
}));
