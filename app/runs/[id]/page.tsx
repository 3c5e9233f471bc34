export { RunScreen as default } from "@/components/run/run-screen";
