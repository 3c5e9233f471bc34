import { useRouter } from "next/navigation";
import { api, queryClient, showRun, type Outputs } from "../data/api";

/** Goes to the page of a run that has just been created. */
export function useOpenRun(): (view: Outputs["runs"]["get"]) => void {
  const router = useRouter();
  return (view) => {
    showRun(view);
    // The example brings a project with it.
    void queryClient.invalidateQueries(api.projects.list.pathFilter());
    router.push(`/runs/${view.id}`);
  };
}
