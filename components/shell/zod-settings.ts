// zod would otherwise try `eval`, which the content security policy forbids and reports. It reads its settings from
// this global as it loads. Calling `z.config` instead would load zod on the pages that don't use it.
Object.assign(globalThis, { __zod_globalConfig: { jitless: true } });
