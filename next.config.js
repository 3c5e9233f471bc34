/** @type {import("next").NextConfig} */
export default {
  agentRules: false,
  experimental: { agentUpgrade: false },
  poweredByHeader: false,
  // `npm run typecheck` does this; a first start shouldn't wait for it.
  typescript: { ignoreBuildErrors: true },
};
