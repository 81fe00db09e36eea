// Azurite loads its telemetry library even when telemetry is off, and that is half of its start.
const id = require.resolve("applicationinsights", { paths: [process.argv[1]] });
require.cache[id] = { id, loaded: true, exports: {} };
