export { ReviewBranchScreen as default } from "@/components/new-task/review-branch-screen";
