export { WorkersScreen as default } from "@/components/team/workers-screen";
