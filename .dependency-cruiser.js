// Top to bottom: a layer may import only from those after it.
const layers = [
  "main",
  "cli",
  "api",
  "team-services",
  "services",
  "accounts",
  "runner",
  "agent",
  "store",
  "gate",
  "workspace",
  "project",
  "sandbox",
  "settings",
  "run",
];
const within = (names) => `^server/(${names.join("|")})(/|\\.ts$)`;

export default {
  forbidden: [
    ...layers.slice(1).map((layer, index) => ({
      name: `${layer}-imports-downwards`,
      severity: "error",
      from: { path: within([layer]) },
      to: { path: within(layers.slice(0, index + 1)) },
    })),
    {
      name: "run-is-pure",
      severity: "error",
      from: { path: "^server/run/" },
      to: { dependencyTypes: ["core"] },
    },
    {
      name: "views-take-only-types-and-run",
      severity: "error",
      from: { path: "^(app|components)/" },
      to: { path: "^server/(?!run/)", dependencyTypesNot: ["type-only"] },
    },
    {
      name: "server-knows-no-views",
      severity: "error",
      from: { path: "^server/" },
      to: { path: "^(app|components)/" },
    },
    {
      name: "no-cycles",
      severity: "error",
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ["type-only"] } },
    },
  ],
  options: {
    exclude: "node_modules|server/store/generated",
    tsConfig: { fileName: "tsconfig.json" },
    tsPreCompilationDeps: true,
  },
};
