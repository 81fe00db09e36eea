import { join } from "node:path";

// The app's tests use the client's source, as its build does.
export default { resolve: { alias: { "airlock-client": join(import.meta.dirname, "client/src/index.ts") } } };
