// Top to bottom: a folder of server/ may import only from those after it. The same holds within core/.
const layers = [
  ...["main", "cli", "api", "compose", "commands", "team", "runner", "agents", "landing", "preview", "gate"],
  ...["findings", "compiler", "services", "storage", "store", "workspace", "repository", "sandbox", "config", "system"],
  ...["core/views", "core/run", "core/model", "core/base"],
];
const within = (names) => `^server/(${names.join("|")})(/|\\.ts$)`;

const rule = (name, from, to) => ({ name, severity: "error", from, to });

export default {
  forbidden: [
    ...layers.slice(1).map((layer, index) => {
      return rule(
        `${layer}-imports-downwards`,
        { path: within([layer]) },
        { path: within(layers.slice(0, index + 1)) },
      );
    }),
    rule("every-folder-has-a-layer", {}, { path: "^server/", pathNot: within(layers) }),
    rule("core-is-pure", { path: "^server/core/" }, { dependencyTypes: ["core"] }),
    rule(
      "pages-take-only-types-and-core",
      { path: "^(app|components)/" },
      { path: "^server/(?!core/)", dependencyTypesNot: ["type-only"] },
    ),
    rule("server-knows-no-pages", { path: "^server/" }, { path: "^(app|components)/" }),
    rule("no-cycles", {}, { circular: true }),
  ],
  options: {
    exclude: "node_modules|server/store/generated",
    tsConfig: { fileName: "tsconfig.json" },
    tsPreCompilationDeps: true,
  },
};
