import { expect } from "vitest";

/** Adds a repository as the dashboard does, and waits for what its checks find. */
export async function addAndCheck({ api }, path) {
  const { id: projectId } = await api.projects.add.mutate({ path, check: true });
  const status = () => api.projects.baseCheck.query({ projectId });
  if ((await status()).needsConsent) {
    await api.projects.update.mutate({ projectId, settings: { sandboxWaived: true } });
    await api.projects.checkBase.mutate({ projectId });
  }
  await expect.poll(async () => (await status()).progress, { timeout: 230_000, interval: 250 }).toBeNull();
  return (await status()).latest;
}
