import { UserFacingError } from "../../core/base/errors";
import type { Errand } from "./errand";

export const gatherEvidence: Errand = () =>
  Promise.reject(new UserFacingError("environment", "This version can't measure which lines the tests run."));
