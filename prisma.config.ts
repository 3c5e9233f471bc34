import { defineConfig } from "prisma/config";

// `generate` needs no schema engine, but would download one unless this names an existing file.
// With this stand-in `prisma migrate` silently does nothing: use `npm run migration` instead.
process.env.PRISMA_SCHEMA_ENGINE_BINARY = process.execPath;

export default defineConfig({ schema: "prisma/schema.prisma" });
